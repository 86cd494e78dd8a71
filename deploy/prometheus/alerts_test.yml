# Each alert fires on its trouble, and stays quiet on something near it.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: LockWaitHigh fires
    interval: 1m
    input_series:
      - {series: 'payloom_ledger_lock_wait_seconds_bucket{le="0.1"}', values: 0+90x30}
      - {series: 'payloom_ledger_lock_wait_seconds_bucket{le="0.5"}', values: 0+100x30}
      - {series: 'payloom_ledger_lock_wait_seconds_bucket{le="1"}', values: 0+100x30}
      - {series: 'payloom_ledger_lock_wait_seconds_bucket{le="+Inf"}', values: 0+100x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomLockWaitHigh", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 1}]
  - name: LockWaitHigh is quiet
    interval: 1m
    input_series:
      - {series: 'payloom_ledger_lock_wait_seconds_bucket{le="0.1"}', values: 0+100x30}
      - {series: 'payloom_ledger_lock_wait_seconds_bucket{le="0.5"}', values: 0+100x30}
      - {series: 'payloom_ledger_lock_wait_seconds_bucket{le="1"}', values: 0+100x30}
      - {series: 'payloom_ledger_lock_wait_seconds_bucket{le="+Inf"}', values: 0+100x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomLockWaitHigh", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 0}]
  - name: LockWaitCritical fires
    interval: 1m
    input_series:
      - {series: 'payloom_ledger_lock_wait_seconds_bucket{le="0.1"}', values: 0+80x30}
      - {series: 'payloom_ledger_lock_wait_seconds_bucket{le="0.5"}', values: 0+90x30}
      - {series: 'payloom_ledger_lock_wait_seconds_bucket{le="1"}', values: 0+100x30}
      - {series: 'payloom_ledger_lock_wait_seconds_bucket{le="+Inf"}', values: 0+100x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomLockWaitCritical", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 1}]
  - name: LockWaitCritical is quiet
    interval: 1m
    input_series:
      - {series: 'payloom_ledger_lock_wait_seconds_bucket{le="0.1"}', values: 0+90x30}
      - {series: 'payloom_ledger_lock_wait_seconds_bucket{le="0.5"}', values: 0+100x30}
      - {series: 'payloom_ledger_lock_wait_seconds_bucket{le="1"}', values: 0+100x30}
      - {series: 'payloom_ledger_lock_wait_seconds_bucket{le="+Inf"}', values: 0+100x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomLockWaitCritical", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 0}]
  - name: Faults fires
    interval: 1m
    input_series:
      - {series: 'payloom_requests_total{operation="createPayment",outcome="ok"}', values: 0+980x30}
      - {series: 'payloom_requests_total{operation="createPayment",outcome="fault"}', values: 0+8x30}
      - {series: 'payloom_requests_total{operation="createPayment",outcome="shed"}', values: 0+8x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomFaults", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 1}]
  - name: Faults is quiet
    interval: 1m
    input_series:
      - {series: 'payloom_requests_total{operation="createPayment",outcome="ok"}', values: 0+500x30}
      - {series: 'payloom_requests_total{operation="createPayment",outcome="declined"}', values: 0+300x30}
      - {series: 'payloom_requests_total{operation="createPayment",outcome="rejected"}', values: 0+195x30}
      - {series: 'payloom_requests_total{operation="createPayment",outcome="fault"}', values: 0+5x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomFaults", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 0}]
  - name: UnexplainedNegativeBalance fires
    interval: 1m
    input_series:
      - {series: 'payloom_negative_accounts{cause="unexplained"}', values: 1+0x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomUnexplainedNegativeBalance", alertstate="firing"}) or vector(0)
        eval_time: 1m
        exp_samples: [{value: 1}]
  - name: UnexplainedNegativeBalance is quiet
    interval: 1m
    input_series:
      - {series: 'payloom_negative_accounts{cause="channel"}', values: 4+0x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomUnexplainedNegativeBalance", alertstate="firing"}) or vector(0)
        eval_time: 1m
        exp_samples: [{value: 0}]
  - name: ReconciliationMissed fires
    interval: 1m
    input_series:
      - {series: 'payloom_unreconciled_days{channel="card"}', values: 1+0x200}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomReconciliationMissed", alertstate="firing"}) or vector(0)
        eval_time: 190m
        exp_samples: [{value: 1}]
  - name: ReconciliationMissed is quiet
    interval: 1m
    input_series:
      - {series: 'payloom_unreconciled_days{channel="card"}', values: 0+0x100 1+0x100}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomReconciliationMissed", alertstate="firing"}) or vector(0)
        eval_time: 190m
        exp_samples: [{value: 0}]
  - name: UnusualVolume fires on a surge
    interval: 5m
    input_series:
      - {series: 'payloom_requests_total{operation="createPayment",outcome="ok"}', values: 0+600x2010 1208400+2400x40}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomUnusualVolume", alertstate="firing"}) or vector(0)
        eval_time: 170h
        exp_samples: [{value: 1}]
  - name: UnusualVolume fires on a standstill
    interval: 5m
    input_series:
      - {series: 'payloom_requests_total{operation="createPayment",outcome="ok"}', values: 0+600x2010 1206000+0x40}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomUnusualVolume", alertstate="firing"}) or vector(0)
        eval_time: 170h
        exp_samples: [{value: 1}]
  - name: UnusualVolume is quiet
    interval: 5m
    input_series:
      - {series: 'payloom_requests_total{operation="createPayment",outcome="ok"}', values: 0+600x2010 1206900+900x40}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomUnusualVolume", alertstate="firing"}) or vector(0)
        eval_time: 170h
        exp_samples: [{value: 0}]
  - name: ChannelSuccessFalling fires
    interval: 1m
    input_series:
      - {series: 'payloom_orders_total{channel="card",kind="payment",status="paid"}', values: 0+90x300 27000+0x40}
      - {series: 'payloom_orders_total{channel="card",kind="payment",status="failed",failure_code="channel_declined"}', values: 0+10x300 3100+100x40}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomChannelSuccessFalling", alertstate="firing"}) or vector(0)
        eval_time: 335m
        exp_samples: [{value: 1}]
  - name: ChannelSuccessFalling is quiet
    interval: 1m
    input_series:
      - {series: 'payloom_orders_total{channel="card",kind="payment",status="paid"}', values: 0+90x300 27085+85x40}
      - {series: 'payloom_orders_total{channel="card",kind="payment",status="failed",failure_code="channel_declined"}', values: 0+10x300 3015+15x40}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomChannelSuccessFalling", alertstate="firing"}) or vector(0)
        eval_time: 335m
        exp_samples: [{value: 0}]
  - name: ChannelNotAnswering fires
    interval: 1m
    input_series:
      - {series: 'payloom_channel_calls_total{channel="card",answer="succeeded"}', values: 0+70x30}
      - {series: 'payloom_channel_calls_total{channel="card",answer="unknown"}', values: 0+15x30}
      - {series: 'payloom_channel_calls_total{channel="card",answer="unsent"}', values: 0+15x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomChannelNotAnswering", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 1}]
  - name: ChannelNotAnswering is quiet
    interval: 1m
    input_series:
      - {series: 'payloom_channel_calls_total{channel="card",answer="succeeded"}', values: 0+40x30}
      - {series: 'payloom_channel_calls_total{channel="card",answer="failed"}', values: 0+55x30}
      - {series: 'payloom_channel_calls_total{channel="card",answer="unknown"}', values: 0+5x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomChannelNotAnswering", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 0}]
  - name: OrdersDelayed fires
    interval: 1m
    input_series:
      - {series: 'payloom_order_delay_seconds', values: 300+0x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomOrdersDelayed", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 1}]
  - name: OrdersDelayed is quiet
    interval: 1m
    input_series:
      - {series: 'payloom_order_delay_seconds', values: 10+0x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomOrdersDelayed", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 0}]
  - name: OrdersNeedAttention fires
    interval: 1m
    input_series:
      - {series: 'payloom_orders_needing_attention', values: 1+0x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomOrdersNeedAttention", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 1}]
  - name: OrdersNeedAttention is quiet
    interval: 1m
    input_series:
      - {series: 'payloom_orders_needing_attention', values: 0+0x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomOrdersNeedAttention", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 0}]
  - name: BreaksOpen fires
    interval: 1m
    input_series:
      - {series: 'payloom_open_breaks{channel="card"}', values: 2+0x1500}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomBreaksOpen", alertstate="firing"}) or vector(0)
        eval_time: 1450m
        exp_samples: [{value: 1}]
  - name: BreaksOpen is quiet
    interval: 1m
    input_series:
      - {series: 'payloom_open_breaks{channel="card"}', values: 2+0x700 0+0x10 2+0x800}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomBreaksOpen", alertstate="firing"}) or vector(0)
        eval_time: 1450m
        exp_samples: [{value: 0}]
  - name: EventBacklog fires
    interval: 1m
    input_series:
      - {series: 'payloom_event_backlog_seconds', values: 600+0x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomEventBacklog", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 1}]
  - name: EventBacklog is quiet
    interval: 1m
    input_series:
      - {series: 'payloom_event_backlog_seconds', values: 2+0x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomEventBacklog", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 0}]
  - name: PoolExhausted fires
    interval: 1m
    input_series:
      - {series: 'payloom_pool_wait_seconds_total{pool="main"}', values: 0+300x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomPoolExhausted", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 1}]
  - name: PoolExhausted is quiet
    interval: 1m
    input_series:
      - {series: 'payloom_pool_wait_seconds_total{pool="main"}', values: 0+6x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomPoolExhausted", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 0}]
  - name: ChoreFailing fires
    interval: 1m
    input_series:
      - {series: 'payloom_chore_failures_total{chore="prune"}', values: 0+1x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomChoreFailing", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 1}]
  - name: ChoreFailing is quiet
    interval: 1m
    input_series:
      - {series: 'payloom_chore_failures_total{chore="prune"}', values: 0 1+0x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomChoreFailing", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 0}]
  - name: PartitionsBehind fires
    interval: 1m
    input_series:
      - {series: 'payloom_partitions_ahead_days{table="entries"}', values: 13+0x430}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomPartitionsBehind", alertstate="firing"}) or vector(0)
        eval_time: 7h
        exp_samples: [{value: 1}]
  - name: PartitionsBehind is quiet
    interval: 1m
    input_series:
      - {series: 'payloom_partitions_ahead_days{table="entries"}', values: 0+0x120 31+0x310}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomPartitionsBehind", alertstate="firing"}) or vector(0)
        eval_time: 7h
        exp_samples: [{value: 0}]
  - name: SealBroken fires
    interval: 1m
    input_series:
      - {series: 'payloom_broken_seals', values: 1+0x80}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomSealBroken", alertstate="firing"}) or vector(0)
        eval_time: 70m
        exp_samples: [{value: 1}]
  - name: SealBroken is quiet
    interval: 1m
    input_series:
      - {series: 'payloom_broken_seals', values: 0+0x80}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomSealBroken", alertstate="firing"}) or vector(0)
        eval_time: 70m
        exp_samples: [{value: 0}]
  - name: RestoreInProgress fires
    interval: 1m
    input_series:
      - {series: 'payloom_restore_in_progress', values: 1+0x80}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomRestoreInProgress", alertstate="firing"}) or vector(0)
        eval_time: 70m
        exp_samples: [{value: 1}]
  - name: RestoreInProgress is quiet
    interval: 1m
    input_series:
      - {series: 'payloom_restore_in_progress', values: 0+0x80}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomRestoreInProgress", alertstate="firing"}) or vector(0)
        eval_time: 70m
        exp_samples: [{value: 0}]
  - name: NoAPI fires
    interval: 1m
    input_series:
      - {series: 'payloom_unreadable_gauges', values: 0+0x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomNoAPI", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 1}]
  - name: NoAPI is quiet
    interval: 1m
    input_series:
      - {series: 'payloom_requests_total{operation="createPayment",outcome="ok"}', values: 0+0x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomNoAPI", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 0}]
  - name: NoWorker fires
    interval: 1m
    input_series:
      - {series: 'payloom_requests_total{operation="createPayment",outcome="ok"}', values: 0+1x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomNoWorker", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 1}]
  - name: NoWorker is quiet
    interval: 1m
    input_series:
      - {series: 'payloom_unreadable_gauges', values: 0+0x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomNoWorker", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 0}]
  - name: GaugesUnreadable fires
    interval: 1m
    input_series:
      - {series: 'payloom_unreadable_gauges', values: 3+0x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomGaugesUnreadable", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 1}]
  - name: GaugesUnreadable is quiet
    interval: 1m
    input_series:
      - {series: 'payloom_unreadable_gauges{instance="a"}', values: 3+0x30}
      - {series: 'payloom_unreadable_gauges{instance="b"}', values: 0+0x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PayloomGaugesUnreadable", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 0}]
