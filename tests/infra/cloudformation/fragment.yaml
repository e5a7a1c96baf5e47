Parameters:
  Fifo: { Type: String, Default: false }
  HasDlq: { Type: String, Default: "true" }
  Size: { Type: String, Default: small }
Mappings:
  Sizes:
    small: { Cap: 5 }
    large: { Cap: 50 }
Conditions:
  IsFifo: !Equals [!Ref Fifo, "true"]
  IsStandard: !Not [!Condition IsFifo]
  KeepsDeadLetters: !And [!Equals [!Ref HasDlq, true], !Condition IsStandard]
Resources:
  Standard:
    Type: AWS::SQS::Queue
    Condition: IsStandard
    Properties:
      MessageRetentionPeriod: 1209600
      RedrivePolicy: !If
        - KeepsDeadLetters
        - deadLetterTargetArn: !GetAtt Dlq.Arn
          maxReceiveCount: !FindInMap [Sizes, !Ref Size, Cap]
        - !Ref AWS::NoValue
  Ordered:
    Type: AWS::SQS::Queue
    Condition: IsFifo
    Properties: { FifoQueue: true }
  Dlq:
    Type: AWS::SQS::Queue
    Condition: KeepsDeadLetters
    Properties: { MessageRetentionPeriod: 1209600 }
