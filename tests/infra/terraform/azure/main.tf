resource "azurerm_servicebus_queue" "payments" {
  name                = "payments"
  lock_duration       = "PT5M"
  max_delivery_count  = 7
  default_message_ttl = "P10675199DT2H48M5.4775807S"
}

resource "azurerm_servicebus_subscription" "relay" {
  name       = "relay"
  forward_to = azurerm_servicebus_queue.payments.name
}
