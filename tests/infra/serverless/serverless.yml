service: wallet
custom:
  stage: ${opt:stage, 'dev'}
  caps: { dev: 2, prod: 9 }
  key: ${env:KEY, 'hunter2'}
provider:
  name: aws
  iam: { role: { statements: [{ Action: ["sqs:SendMessage"] }] } }
functions:
  notify:
    timeout: 2
    events:
      - sqs:
          arn: { "Fn::GetAtt": [Transactions, Arn] }
          batchSize: 1
  settle:
    events:
      - sqs: arn:aws:sqs:${aws:region}:${aws:accountId}:settlements-${sls:stage}
resources:
  - Resources:
      Transactions:
        Type: AWS::SQS::Queue
        Properties:
          QueueName:
            transactions_${self:custom.stage}
  - ${file(./queues.yml)}
