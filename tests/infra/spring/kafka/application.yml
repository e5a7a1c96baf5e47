app:
  version: @project.version@
spring:
  datasource.password: hunter2
  cloud:
    stream:
      kafka.bindings.input.consumer.enableDlq: true
      bindings:
        input:
          destination: clicks
          group: counters
          consumer:
            maxAttempts: ${ATTEMPTS:3}
            backOffInitialInterval : 1000
            backoffMultiplier: 1.0
        output:
          destination: totals
          group: counters
---
spring:
  config.activate.on-profile: prod
  cloud.stream.bindings.input.consumer.max-attempts: 6
---
spring:
  config.activate.on-profile: local
  datasource.password: other
