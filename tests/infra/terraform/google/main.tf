variable "retries" {
  default = [{ least = "10s" }]
}

resource "google_pubsub_topic" "dead" {
  name = "dead"
}

resource "google_pubsub_subscription" "stored" {
  name                    = "stored"
  topic                   = "projects/${var.project}/topics/stored"
  ack_deadline_seconds    = 600
  enable_message_ordering = true

  expiration_policy { ttl = "86400s" }

  dead_letter_policy {
    dead_letter_topic = google_pubsub_topic.dead.id
  }

  dynamic "retry_policy" {
    for_each = var.retries
    content {
      maximum_backoff = "600s"
      minimum_backoff = retry_policy.value.least
    }
  }
}

resource "google_pubsub_subscription" "dead" {
  topic = "projects/${var.project}/topics/dead"
}

resource "google_cloud_tasks_queue" "tasks" {
  name = "tasks"
  retry_config {
    max_attempts = 4
    min_backoff  = "1.5s"
  }
}
