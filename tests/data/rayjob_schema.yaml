# A JSON schema of the RayJob fields that deploy/rayjob.yaml uses. It admits no others.
# Names, types and required fields are those of KubeRay's ray.io/v1 API (rayjob_types.go and
# raycluster_types.go; authOptions from its 1.5.1 release notes) and of Kubernetes' pod template.
type: object
additionalProperties: false
required: [apiVersion, kind, metadata, spec]
properties:
  apiVersion: {const: ray.io/v1}
  kind: {const: RayJob}
  metadata: {$ref: "#/$defs/named"}
  spec:
    type: object
    additionalProperties: false
    properties:
      entrypoint: {type: string}
      backoffLimit: {type: integer}
      shutdownAfterJobFinishes: {type: boolean}
      ttlSecondsAfterFinished: {type: integer}
      submitterPodTemplate: {$ref: "#/$defs/template"}
      rayClusterSpec:
        type: object
        additionalProperties: false
        required: [headGroupSpec]
        properties:
          rayVersion: {type: string}
          authOptions: {const: {mode: token}}
          enableInTreeAutoscaling: {type: boolean}
          headGroupSpec:
            type: object
            additionalProperties: false
            required: [rayStartParams, template]
            properties:
              rayStartParams: {$ref: "#/$defs/strings"}
              template: {$ref: "#/$defs/template"}
          workerGroupSpecs:
            type: array
            items:
              type: object
              additionalProperties: false
              required: [groupName, minReplicas, maxReplicas, rayStartParams, template]
              properties:
                groupName: {$ref: "#/$defs/name"}
                replicas: {type: integer}
                minReplicas: {type: integer}
                maxReplicas: {type: integer}
                labels: {$ref: "#/$defs/strings"}
                rayStartParams: {$ref: "#/$defs/strings"}
                template: {$ref: "#/$defs/template"}
$defs:
  name: {type: string, pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
  named: {type: object, additionalProperties: false, required: [name], properties: {name: {$ref: "#/$defs/name"}}}
  strings: {type: object, additionalProperties: {type: string}}
  quantities: {type: object, additionalProperties: {type: string, pattern: "^[0-9.]+(m|[KMGT]i)?$"}}
  template:
    type: object
    additionalProperties: false
    properties:
      spec:
        type: object
        additionalProperties: false
        required: [containers]
        properties:
          nodeSelector: {$ref: "#/$defs/strings"}
          restartPolicy: {enum: [Always, OnFailure, Never]}
          imagePullSecrets: {type: array, items: {$ref: "#/$defs/named"}}
          containers:
            type: array
            items:
              type: object
              additionalProperties: false
              required: [name]
              properties:
                name: {$ref: "#/$defs/name"}
                image: {type: string}
                envFrom:
                  type: array
                  items: {type: object, additionalProperties: false, properties: {secretRef: {$ref: "#/$defs/named"}}}
                resources:
                  type: object
                  additionalProperties: false
                  properties:
                    requests: {$ref: "#/$defs/quantities"}
                    limits: {$ref: "#/$defs/quantities"}
