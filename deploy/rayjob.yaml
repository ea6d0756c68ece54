# A week's run on Kubernetes, with KubeRay 1.6 or newer. Replace REGISTRY and BUCKET, then:
#   kubectl create secret generic selfplay --from-env-file=credentials.env
#   kubectl apply --filename deploy/rayjob.yaml
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: selfplay
spec:
  entrypoint: >-
    selfplay train leduc-nfsp time=7d jobs=64 actors=4:64 cluster.start_timeout=15m
    --address auto --out s3://BUCKET/runs/leduc-nfsp
  backoffLimit: 5  # each retry is a new cluster, where the same command resumes from S3
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 600
  rayClusterSpec:
    rayVersion: 2.61.0
    authOptions:
      mode: token  # the operator makes a token, and gives it to every pod
    enableInTreeAutoscaling: true
    headGroupSpec:  # runs the driver and the learners, so keep it off spot machines
      rayStartParams:
        num-cpus: "0"  # no actors here
      template:
        spec:
          containers:
            - name: head
              image: REGISTRY/selfplay-league:0.1.0
              envFrom:
                - secretRef:
                    name: selfplay  # the AWS_* and MLFLOW_TRACKING_* variables; workers need none
              resources:
                requests: {cpu: "4", memory: 16Gi}
                limits: {cpu: "4", memory: 16Gi}
    workerGroupSpecs:
      - groupName: spot
        replicas: 1
        minReplicas: 1
        maxReplicas: 8
        rayStartParams: {}
        template:
          spec:
            nodeSelector:
              cloud.google.com/gke-spot: "true"  # on EKS: eks.amazonaws.com/capacityType: SPOT
            tolerations:
              - {key: cloud.google.com/gke-spot, operator: Exists, effect: NoSchedule}
            containers:
              - name: worker
                image: REGISTRY/selfplay-league:0.1.0
                resources:
                  requests: {cpu: "8", memory: 16Gi}
                  limits: {cpu: "8", memory: 16Gi}
