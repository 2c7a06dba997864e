apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop
resources:
  - ../../base
images:
  - name: plumline
    newName: my-team/plumline
    newTag: 1.1.0
configMapGenerator:
  - name: plumline-job
    behavior: replace
    files:
      - job.yaml
patches:
  - path: deployment.yaml
