server:
  port: 8080
resilience4j.circuitbreaker:
  configs:
    default:
      slidingWindowSize: 20
      wait-duration-in-open-state: 10s
      registerHealthIndicator: true
    strict:
      failure_rate_threshold: 25
      slidingWindowType: TIME_BASED
      slidingWindowSize: 60
  instances:
    fraud:
      permittedNumberOfCallsInHalfOpenState: 3
      recordExceptions:
        - java.io.IOException
        - java.util.concurrent.TimeoutException
    ledger:
      baseConfig: strict
      waitDurationInOpenState: PT2S
      enableExponentialBackoff: true
resilience4j:
  retry:
    instances:
      fraud:
        maxAttempts: 4
  timelimiter:
    instances:
      fraud:
        timeoutDuration: 150
  bulkhead:
    instances:
      ledger:
        maxWaitDuration: 20ms
  ratelimiter:
    instances:
      fraud:
        limitForPeriod: 10
