# Every worker reports the same gauges of the books, so rules take their maximum.
groups:
  - name: payloom
    rules:
      - record: payloom:lock_wait_seconds:p99
        expr: histogram_quantile(0.99, sum by (le) (rate(payloom_ledger_lock_wait_seconds_bucket[5m])))
      - record: payloom:volume:rate30m
        expr: sum by (operation) (rate(payloom_requests_total{outcome="ok",operation=~"postTransaction(Batch)?|placeHold|create(Payment|Refund|Transfer|Payout)"}[30m]))
      - record: payloom:channel_decided:rate15m
        expr: sum by (channel) (rate(payloom_orders_total{status="paid"}[15m]) or rate(payloom_orders_total{failure_code="channel_declined"}[15m]))
      - record: payloom:channel_paid:rate15m
        expr: sum by (channel) (rate(payloom_orders_total{status="paid"}[15m])) or 0 * payloom:channel_decided:rate15m

      - alert: PayloomLockWaitHigh
        expr: payloom:lock_wait_seconds:p99 > 0.1
        for: 5m
        labels: {severity: warn}
        annotations:
          summary: 'More than 1% of waits for accounts take over 100 ms.'
          runbook: docs/reference/operations.md#payloomlockwaithigh

      - alert: PayloomLockWaitCritical
        expr: payloom:lock_wait_seconds:p99 > 0.5
        for: 2m
        labels: {severity: page}
        annotations:
          summary: 'More than 1% of waits for accounts take over 500 ms.'
          runbook: docs/reference/operations.md#payloomlockwaitcritical

      - alert: PayloomFaults
        expr: sum(rate(payloom_requests_total{outcome=~"fault|shed"}[5m])) / sum(rate(payloom_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: page}
        annotations:
          summary: 'More than 1% of requests fail on our side.'
          runbook: docs/reference/operations.md#payloomfaults

      - alert: PayloomUnexplainedNegativeBalance
        expr: max(payloom_negative_accounts{cause="unexplained"}) > 0
        labels: {severity: page}
        annotations:
          summary: 'An account is below its floor, and nothing that a channel did explains it.'
          runbook: docs/reference/operations.md#payloomunexplainednegativebalance

      - alert: PayloomReconciliationMissed
        expr: max by (channel) (payloom_unreconciled_days) > 0
        for: 3h
        labels: {severity: page}
        annotations:
          summary: 'A day of {{ $labels.channel }} is not reconciled.'
          runbook: docs/reference/operations.md#payloomreconciliationmissed

      - alert: PayloomUnusualVolume
        expr: |-
          (payloom:volume:rate30m > 3 * payloom:volume:rate30m offset 1w and payloom:volume:rate30m > 0.5)
          or (payloom:volume:rate30m < payloom:volume:rate30m offset 1w / 3 and payloom:volume:rate30m offset 1w > 0.5)
        for: 15m
        labels: {severity: warn}
        annotations:
          summary: '{{ $labels.operation }} runs at over three times, or under a third of, its rate a week ago.'
          runbook: docs/reference/operations.md#payloomunusualvolume

      - alert: PayloomChannelSuccessFalling
        expr: |-
          payloom:channel_paid:rate15m / payloom:channel_decided:rate15m
            < 0.8 * sum_over_time(payloom:channel_paid:rate15m[1d]) / sum_over_time(payloom:channel_decided:rate15m[1d])
          and payloom:channel_decided:rate15m > 20 / 900
        for: 10m
        labels: {severity: page}
        annotations:
          summary: '{{ $labels.channel }} declines far more orders than it has over the last day.'
          runbook: docs/reference/operations.md#payloomchannelsuccessfalling

      - alert: PayloomChannelNotAnswering
        expr: |-
          sum by (channel) (rate(payloom_channel_calls_total{answer=~"unknown|unsent"}[5m]))
            / sum by (channel) (rate(payloom_channel_calls_total[5m])) > 0.2
          and sum by (channel) (increase(payloom_channel_calls_total[5m])) > 10
        for: 5m
        labels: {severity: page}
        annotations:
          summary: 'More than 20% of calls to {{ $labels.channel }} get no answer.'
          runbook: docs/reference/operations.md#payloomchannelnotanswering

      - alert: PayloomOrdersDelayed
        expr: max(payloom_order_delay_seconds) > 120
        for: 5m
        labels: {severity: page}
        annotations:
          summary: 'Orders are due, and their workflows do not act.'
          runbook: docs/reference/operations.md#payloomordersdelayed

      - alert: PayloomOrdersNeedAttention
        expr: max(payloom_orders_needing_attention) > 0
        for: 15m
        labels: {severity: warn}
        annotations:
          summary: 'A channel leaves orders without a verdict.'
          runbook: docs/reference/operations.md#payloomordersneedattention

      - alert: PayloomBreaksOpen
        expr: max by (channel) (payloom_open_breaks) > 0
        for: 1d
        labels: {severity: warn}
        annotations:
          summary: 'Breaks with {{ $labels.channel }} have been open for a day.'
          runbook: docs/reference/operations.md#payloombreaksopen

      - alert: PayloomEventBacklog
        expr: max(payloom_event_backlog_seconds) > 300
        for: 5m
        labels: {severity: warn}
        annotations:
          summary: 'Events wait more than five minutes to become notifications.'
          runbook: docs/reference/operations.md#payloomeventbacklog

      - alert: PayloomPoolExhausted
        expr: max by (pool) (rate(payloom_pool_wait_seconds_total[5m])) > 1
        for: 10m
        labels: {severity: warn}
        annotations:
          summary: 'Work always waits for a connection of the {{ $labels.pool }} pool.'
          runbook: docs/reference/operations.md#payloompoolexhausted

      - alert: PayloomChoreFailing
        expr: sum by (chore) (rate(payloom_chore_failures_total[5m])) > 0
        for: 15m
        labels: {severity: warn}
        annotations:
          summary: 'The chore "{{ $labels.chore }}" keeps failing.'
          runbook: docs/reference/operations.md#payloomchorefailing

      - alert: PayloomPartitionsBehind
        expr: max by (table) (payloom_partitions_ahead_days) < 14
        for: 6h
        labels: {severity: warn}
        annotations:
          summary: 'The coming partitions of {{ $labels.table }} have not been made.'
          runbook: docs/reference/operations.md#payloompartitionsbehind

      - alert: PayloomSealBroken
        expr: max(payloom_broken_seals) > 0
        labels: {severity: page}
        annotations:
          summary: 'A closed day has changed since it was sealed.'
          runbook: docs/reference/operations.md#payloomsealbroken

      - alert: PayloomRestoreInProgress
        expr: max(payloom_restore_in_progress) > 0
        labels: {severity: page}
        annotations:
          summary: 'Refunds and payouts are paused after a restore.'
          runbook: docs/reference/operations.md#payloomrestoreinprogress

      - alert: PayloomNoAPI
        expr: absent(payloom_requests_total)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: 'No API reports.'
          runbook: docs/reference/operations.md#payloomnoapi

      - alert: PayloomNoWorker
        expr: absent(payloom_unreadable_gauges)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: 'No worker reports.'
          runbook: docs/reference/operations.md#payloomnoworker

      - alert: PayloomGaugesUnreadable
        expr: min(payloom_unreadable_gauges) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: 'No worker can read every gauge, so other alerts may be blind.'
          runbook: docs/reference/operations.md#payloomgaugesunreadable
