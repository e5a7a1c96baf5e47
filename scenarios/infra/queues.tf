# Two queues to try `retrysim check` on. One of them loses its dead letters.

variable "refund_attempts" {
  default = 14
}

resource "aws_sqs_queue" "refunds" {
  name                       = "refunds"
  visibility_timeout_seconds = 12 * 60 * 60
  message_retention_seconds  = 14 * 24 * 60 * 60
  redrive_policy = jsonencode({
    deadLetterTargetArn = aws_sqs_queue.refunds_dlq.arn
    maxReceiveCount     = var.refund_attempts
  })
}

resource "aws_sqs_queue" "refunds_dlq" {
  name = "refunds-dlq"
}

resource "aws_sqs_queue" "orders" {
  name                       = "orders"
  visibility_timeout_seconds = 60
  redrive_policy = jsonencode({
    deadLetterTargetArn = aws_sqs_queue.orders_dlq.arn
    maxReceiveCount     = 5
  })
}

resource "aws_sqs_queue" "orders_dlq" {
  name                      = "orders-dlq"
  message_retention_seconds = 14 * 24 * 60 * 60
}
