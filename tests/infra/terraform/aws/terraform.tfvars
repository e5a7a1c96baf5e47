queues = {
  mail  = { lease = 60 }
  audit = { lease = 100, cap = 7 }
}
