Parameters:
  Stage: { Type: String }
Resources:
  Refunds:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub refunds-${Stage}
      VisibilityTimeout: 43200
      MessageRetentionPeriod: "1209600"
      RedrivePolicy:
        deadLetterTargetArn:
          Fn::GetAtt: RefundsDlq.Arn
        maxReceiveCount: 14
  RefundsDlq:
    Type: AWS::SQS::Queue
  Refunder:
    Type: AWS::Lambda::Function
    Properties:
      Timeout: 300
      Environment: { Variables: { PASSWORD: hunter2 } }
      Tags: [
      { Key: indented, Value: too-little }
      ]
  Trigger:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      EventSourceArn: !GetAtt [Refunds, Arn]
      FunctionName: !Ref Refunder
      BatchSize: 1
