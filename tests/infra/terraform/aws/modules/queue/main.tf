variable "name" {}
variable "lease" {}
variable "cap" { default = 1 }
variable "has_dlq" { default = false }

resource "aws_sqs_queue" "this" {
  name                       = "${terraform.workspace}-${var.name}"
  fifo_queue                 = endswith(var.name, ".fifo")
  visibility_timeout_seconds = var.lease
  message_retention_seconds  = 60 * 60 * 24 * 14
}

resource "aws_sqs_queue" "dlq" {
  count                     = var.has_dlq ? 1 : 0
  message_retention_seconds = 1209600
}

resource "aws_sqs_queue_redrive_policy" "this" {
  count          = var.has_dlq ? 1 : 0
  queue_url      = aws_sqs_queue.this.id
  redrive_policy = jsonencode({ deadLetterTargetArn = aws_sqs_queue.dlq[0].arn, maxReceiveCount = var.cap })
}

output "endpoint" { value = aws_sqs_queue.this.arn }
