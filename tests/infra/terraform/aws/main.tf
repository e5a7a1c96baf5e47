variable "queues" {
  type = map(object({ cap = optional(number, 3), lease = number }))
}

variable "stage" {}

variable "password" {
  default   = "hunter2"
  sensitive = true
}

locals {
  minute = 60
}

module "each" {
  source   = "./modules/queue"
  for_each = var.queues
  name     = each.key
  lease    = each.value.lease
  cap      = each.value.cap
  has_dlq  = true
}

module "bare" {
  source = "./modules/queue"
  count  = 1
  name   = "bare.fifo"
  lease  = 17 * local.minute
}

module "by_stage" {
  source  = "./modules/queue"
  name    = "by-stage"
  lease   = 30
  has_dlq = var.stage == "prod"
}

resource "aws_lambda_function" "worker" {
  function_name = "worker"
  timeout       = 10
  environment { variables = { PASSWORD = var.password } }
}

resource "aws_lambda_event_source_mapping" "worker" {
  event_source_arn        = module.each["mail"].endpoint
  function_name           = aws_lambda_function.worker.function_name
  function_response_types = ["ReportBatchItemFailures"]
}

resource "aws_lambda_event_source_mapping" "changes" {
  event_source_arn               = data.aws_dynamodb_table.events.stream_arn
  function_name                  = aws_lambda_function.worker.arn
  starting_position              = "LATEST"
  maximum_retry_attempts         = 3
  bisect_batch_on_function_error = true
}

data "aws_dynamodb_table" "events" {
  name = "events"
}

resource "aws_sqs_queue" "heredoc" {
  name                       = "heredoc"
  visibility_timeout_seconds = aws_lambda_function.worker.timeout * 6
  redrive_policy             = <<-JSON
    { "deadLetterTargetArn": "${aws_sqs_queue.dead.arn}", "maxReceiveCount": ${max(2, 4)} }
  JSON
}

resource "aws_sqs_queue" "dead" {}

/*
resource "aws_sqs_queue" "commented_out" {}
*/
