Resources:
  Settlements:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: settlements-${sls:stage}
      VisibilityTimeout: ${env:LEASE, 36}
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt Dead.Arn
        maxReceiveCount: ${self:custom.caps.${self:custom.stage}}
  Dead:
    Type: AWS::SQS::Queue
