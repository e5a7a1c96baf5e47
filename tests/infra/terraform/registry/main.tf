module "scans" {
  source  = "terraform-aws-modules/sqs/aws"
  version = "5.2.2"

  name                       = "scans"
  create_dlq                 = true
  visibility_timeout_seconds = 180
  message_retention_seconds  = 1209600
}

module "scanner" {
  source = "terraform-aws-modules/lambda/aws"

  function_name = "scanner"
  timeout       = 30
  event_source_mapping = {
    sqs = {
      event_source_arn = module.scans.queue_arn
      batch_size       = 1
      scaling_config   = { maximum_concurrency = 10 }
    }
  }
}

module "theirs" {
  source = "git::https://example.com/modules.git//sqs?token=hunter2"
}

module "network" {
  source = "terraform-aws-modules/vpc/aws"
}
