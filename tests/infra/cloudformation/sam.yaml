Transform: AWS::Serverless-2016-10-31
Parameters:
  Environment: { Type: String }
  Batch: { Type: Number, Default: 10 }
  Token: { Type: String, NoEcho: true, Default: hunter2 }
Mappings:
  Stages:
    dev: { Cap: 3, Lease: 90 }
    prod: { Cap: 3, Lease: 600 }
Globals:
  Function: { Timeout: 30 }
Resources:
  Messages:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 90
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt Dlq.Arn
        maxReceiveCount: !FindInMap [Stages, !Ref Environment, Cap]
  ByStage:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Ref Token
      VisibilityTimeout: !FindInMap [Stages, !Ref Environment, Lease]
      RedrivePolicy: { deadLetterTargetArn: !GetAtt Dlq.Arn, maxReceiveCount: 2 }
  7DayReminders:
    Type: AWS::SQS::Queue
  Dlq:
    Type: AWS::SQS::Queue
  FunctionDlq:
    Type: AWS::SQS::Queue
  Reader:
    Type: AWS::Serverless::Function
    Properties:
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt Messages.Arn
            BatchSize: !Ref Batch
            FunctionResponseTypes: [ReportBatchItemFailures]
  Reminder:
    Type: AWS::Serverless::Function
    Properties:
      Timeout: 5
      DeadLetterQueue: { Type: SQS, TargetArn: !GetAtt FunctionDlq.Arn }
      Events:
        Queue:
          Type: SQS
          Properties: { Queue: !GetAtt 7DayReminders.Arn }
  Indexer:
    Type: AWS::Serverless::Function
    Properties:
      EventInvokeConfig: { MaximumRetryAttempts: 1 }
      Events:
        Changes:
          Type: DynamoDB
          Properties: { Stream: !ImportValue table, StartingPosition: LATEST, BatchSize: 1 }
        Outside:
          Type: SQS
          Properties: { Queue: "arn:aws:sqs:eu-west-1:111122223333:theirs" }
