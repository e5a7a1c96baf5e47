spring:
  cloud:
    stream:
      bindings:
        run1-in-0: &run
          destination: ${prefix:}flow.run
          group: workers
          consumer: { max-attempts: 1 }
        run2-in-0:
          <<: *run
        publish-out-0: { destination: flow.run }
        cancel-in-0: { destination: flow.cancel }
      rabbit:
        bindings:
          run1-in-0: &rabbit
            consumer:
              auto-bind-dlq: true
              quorum: { enabled: true, delivery-limit: 2 }
          run2-in-0:
            <<: *rabbit
