# Each pod may open 33 connections, so PostgreSQL's max_connections bounds maxReplicas.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: payloom-api
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: payloom-api}
  minReplicas: 2
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: payloom-api
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: payloom-api, track: stable}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: payloom-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: payloom-worker}
  minReplicas: 2
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: payloom-worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: payloom-worker}
