:concurrency: <%= ENV.fetch("THREADS", 5) %>
:max_retries: 10
:queues:
  - [mailers, 2]
  - default
production:
  :max_retries: <%= ENV.fetch("RETRIES", 3) %>
