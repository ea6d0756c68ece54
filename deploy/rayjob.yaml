# A run on Amazon EKS with managed node groups, KubeRay 1.6 or newer, and S3.
# For other Kubernetes clusters, see docs/clusters.md. Replace REGISTRY and BUCKET, then:
#   kubectl create secret generic selfplay --from-env-file=credentials.env
#   kubectl create secret docker-registry selfplay-registry --docker-server=REGISTRY --docker-username=USER --docker-password=TOKEN
#   kubectl apply --filename deploy/rayjob.yaml
# Nodes pull from ECR by their own role, so there you can drop the second secret and each imagePullSecrets.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: selfplay
spec:
  entrypoint: >-
    selfplay train connect-four-cluster cluster.start_timeout=15m
    --address auto --out s3://BUCKET/runs/four
  backoffLimit: 5  # each retry is a new cluster, where the same command resumes from S3
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 600
  submitterPodTemplate:  # it follows the job to the end, and KubeRay fails a job that loses it too often
    spec:
      restartPolicy: Never
      nodeSelector:
        eks.amazonaws.com/capacityType: ON_DEMAND
      imagePullSecrets:
        - name: selfplay-registry
      containers:
        - name: submitter  # KubeRay supplies the command
          image: REGISTRY/selfplay-league:0.1.0
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {cpu: "1", memory: 1Gi}
  rayClusterSpec:
    rayVersion: 2.61.0
    authOptions:
      mode: token  # the operator makes a token, and gives it to every pod
    enableInTreeAutoscaling: true
    headGroupSpec:  # runs the driver and the learner
      rayStartParams:
        num-cpus: "4"  # for its shards; the other cores are left to the driver and to Ray
      template:
        spec:
          nodeSelector:
            eks.amazonaws.com/capacityType: ON_DEMAND
          imagePullSecrets:
            - name: selfplay-registry
          containers:
            - name: head
              image: REGISTRY/selfplay-league:0.1.0
              envFrom:
                - secretRef:
                    name: selfplay  # the AWS_* and MLFLOW_TRACKING_* variables; workers need none
              resources:
                requests: {cpu: "7", memory: 16Gi}
                limits: {cpu: "7", memory: 16Gi}
    workerGroupSpecs:
      - groupName: spot
        replicas: 0
        minReplicas: 0
        maxReplicas: 8
        labels:
          ray.io/market-type: spot  # learner actors avoid Ray nodes with this label
        rayStartParams: {}
        template:
          spec:
            nodeSelector:
              eks.amazonaws.com/capacityType: SPOT
            imagePullSecrets:
              - name: selfplay-registry
            containers:
              - name: worker
                image: REGISTRY/selfplay-league:0.1.0
                resources:
                  requests: {cpu: "8", memory: 16Gi}
                  limits: {cpu: "8", memory: 16Gi}
