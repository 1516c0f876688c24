# Every object here is waited for. Its provider polls the path after "cut", and goes on waiting with the status after
# "busy". The statuses after "ready" and "failed" end the wait. The cluster has no controllers, so the test sets them.

variable "image" {
  default = "a:1"
}

# busy: {"startTime": "2030-01-01T00:00:00Z", "active": 1}
# ready: {"active": 0, "completionTime": "2030-01-01T00:00:00Z", "conditions": [{"type": "SuccessCriteriaMet", "status": "True"}, {"type": "Complete", "status": "True"}]}
# failed: {"active": 0, "conditions": [{"type": "FailureTarget", "status": "True"}, {"type": "Failed", "status": "True"}]}
# cut: /apis/batch/v1/namespaces/default/jobs/job-v1
resource "kubernetes_job_v1" "waits" {
  metadata {
    name = "job-v1"
  }
  spec {
    template {
      metadata {}
      spec {
        restart_policy = "Never"
        container {
          name  = "a"
          image = "a:1"
        }
      }
    }
  }
  timeouts {
    create = "10m"
  }
}

# busy: {"startTime": "2030-01-01T00:00:00Z", "active": 1}
# ready: {"active": 0, "completionTime": "2030-01-01T00:00:00Z", "conditions": [{"type": "SuccessCriteriaMet", "status": "True"}, {"type": "Complete", "status": "True"}]}
# failed: {"active": 0, "conditions": [{"type": "FailureTarget", "status": "True"}, {"type": "Failed", "status": "True"}]}
# cut: /apis/batch/v1/namespaces/default/jobs/job
resource "kubernetes_job" "waits" {
  metadata {
    name = "job"
  }
  spec {
    template {
      metadata {}
      spec {
        restart_policy = "Never"
        container {
          name  = "a"
          image = "a:1"
        }
      }
    }
  }
  timeouts {
    create = "10m"
  }
}

# busy: {"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1}
# ready: {"availableReplicas": 1}
# failed: {"conditions": [{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]}
# cut: /apis/apps/v1/namespaces/default/deployments/deployment-v1
resource "kubernetes_deployment_v1" "waits" {
  metadata {
    name = "deployment-v1"
  }
  spec {
    selector {
      match_labels = { app = "a" }
    }
    template {
      metadata {
        labels = { app = "a" }
      }
      spec {
        container {
          name  = "a"
          image = var.image
        }
      }
    }
  }
}

# busy: {"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1}
# ready: {"availableReplicas": 1}
# failed: {"conditions": [{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]}
# cut: /apis/apps/v1/namespaces/default/deployments/deployment
resource "kubernetes_deployment" "waits" {
  metadata {
    name = "deployment"
  }
  spec {
    selector {
      match_labels = { app = "a" }
    }
    template {
      metadata {
        labels = { app = "a" }
      }
      spec {
        container {
          name  = "a"
          image = var.image
        }
      }
    }
  }
}

# busy: {"observedGeneration": 1, "replicas": 1, "readyReplicas": 1, "currentRevision": "a", "updateRevision": "b"}
# ready: {"updatedReplicas": 1, "currentRevision": "b"}
# cut: /apis/apps/v1/namespaces/default/statefulsets/stateful-set-v1
resource "kubernetes_stateful_set_v1" "waits" {
  metadata {
    name = "stateful-set-v1"
  }
  spec {
    service_name = "a"
    replicas     = 1
    selector {
      match_labels = { app = "a" }
    }
    template {
      metadata {
        labels = { app = "a" }
      }
      spec {
        container {
          name  = "a"
          image = "a:1"
        }
      }
    }
  }
}

# busy: {"observedGeneration": 1, "replicas": 1, "readyReplicas": 1, "currentRevision": "a", "updateRevision": "b"}
# ready: {"updatedReplicas": 1, "currentRevision": "b"}
# cut: /apis/apps/v1/namespaces/default/statefulsets/stateful-set
resource "kubernetes_stateful_set" "waits" {
  metadata {
    name = "stateful-set"
  }
  spec {
    service_name = "a"
    replicas     = 1
    selector {
      match_labels = { app = "a" }
    }
    template {
      metadata {
        labels = { app = "a" }
      }
      spec {
        container {
          name  = "a"
          image = "a:1"
        }
      }
    }
  }
}

# busy: {"observedGeneration": 1, "desiredNumberScheduled": 2, "numberReady": 1}
# ready: {"numberReady": 2}
# cut: /apis/apps/v1/namespaces/default/daemonsets/daemon-set-v1
resource "kubernetes_daemon_set_v1" "waits" {
  metadata {
    name = "daemon-set-v1"
  }
  spec {
    selector {
      match_labels = { app = "a" }
    }
    template {
      metadata {
        labels = { app = "a" }
      }
      spec {
        container {
          name  = "a"
          image = "a:1"
        }
      }
    }
  }
}

# busy: {"observedGeneration": 1, "desiredNumberScheduled": 2, "numberReady": 1}
# ready: {"numberReady": 2}
# cut: /apis/apps/v1/namespaces/default/daemonsets/daemonset
resource "kubernetes_daemonset" "waits" {
  metadata {
    name = "daemonset"
  }
  spec {
    selector {
      match_labels = { app = "a" }
    }
    template {
      metadata {
        labels = { app = "a" }
      }
      spec {
        container {
          name  = "a"
          image = "a:1"
        }
      }
    }
  }
}

# busy: {"replicas": 1}
# ready: {"fullyLabeledReplicas": 1}
# cut: /api/v1/namespaces/default/replicationcontrollers/replication-controller-v1
resource "kubernetes_replication_controller_v1" "waits" {
  metadata {
    name   = "replication-controller-v1"
    labels = { app = "a" }
  }
  spec {
    selector = { app = "a" }
    template {
      metadata {
        labels = { app = "a" }
      }
      spec {
        container {
          name  = "a"
          image = "a:1"
        }
      }
    }
  }
}

# busy: {"replicas": 1}
# ready: {"fullyLabeledReplicas": 1}
# cut: /api/v1/namespaces/default/replicationcontrollers/replication-controller
resource "kubernetes_replication_controller" "waits" {
  metadata {
    name   = "replication-controller"
    labels = { app = "a" }
  }
  spec {
    selector = { app = "a" }
    template {
      metadata {
        labels = { app = "a" }
      }
      spec {
        container {
          name  = "a"
          image = "a:1"
        }
      }
    }
  }
}

# busy: {}
# ready: {"phase": "Running"}
# failed: {"phase": "Failed"}
# cut: /api/v1/namespaces/default/pods/pod-v1
resource "kubernetes_pod_v1" "waits" {
  metadata {
    name = "pod-v1"
  }
  spec {
    container {
      name  = "a"
      image = "a:1"
    }
  }
}

# busy: {}
# ready: {"phase": "Running"}
# failed: {"phase": "Failed"}
# cut: /api/v1/namespaces/default/pods/pod
resource "kubernetes_pod" "waits" {
  metadata {
    name = "pod"
  }
  spec {
    container {
      name  = "a"
      image = "a:1"
    }
  }
}

# busy: {}
# ready: {"phase": "Succeeded"}
# cut: /api/v1/namespaces/default/pods/once
resource "kubernetes_pod_v1" "once" {
  metadata {
    name = "once"
  }
  target_state = ["Succeeded"]
  spec {
    container {
      name  = "a"
      image = "a:1"
    }
  }
}

# busy: {}
# ready: {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}
# cut: /api/v1/namespaces/default/services/service-v1
resource "kubernetes_service_v1" "waits" {
  metadata {
    name = "service-v1"
  }
  spec {
    type = "LoadBalancer"
    port {
      port = 80
    }
  }
}

# busy: {}
# ready: {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}
# cut: /api/v1/namespaces/default/services/service
resource "kubernetes_service" "waits" {
  metadata {
    name = "service"
  }
  spec {
    type = "LoadBalancer"
    port {
      port = 80
    }
  }
}

# busy: {}
# ready: {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}
# cut: /apis/networking.k8s.io/v1/namespaces/default/ingresses/ingress-v1
resource "kubernetes_ingress_v1" "waits" {
  metadata {
    name = "ingress-v1"
  }
  wait_for_load_balancer = true
  spec {
    default_backend {
      service {
        name = "a"
        port {
          number = 80
        }
      }
    }
  }
}

# busy: {}
# ready: {"phase": "Bound"}
# failed: {"phase": "Lost"}
# cut: /api/v1/namespaces/default/persistentvolumeclaims/persistent-volume-claim-v1
resource "kubernetes_persistent_volume_claim_v1" "waits" {
  metadata {
    name = "persistent-volume-claim-v1"
  }
  spec {
    access_modes = ["ReadWriteOnce"]
    resources {
      requests = { storage = "1Gi" }
    }
  }
}

# busy: {}
# ready: {"phase": "Bound"}
# failed: {"phase": "Lost"}
# cut: /api/v1/namespaces/default/persistentvolumeclaims/persistent-volume-claim
resource "kubernetes_persistent_volume_claim" "waits" {
  metadata {
    name = "persistent-volume-claim"
  }
  spec {
    access_modes = ["ReadWriteOnce"]
    resources {
      requests = { storage = "1Gi" }
    }
  }
}

# busy: {}
# ready: {"phase": "Available"}
# failed: {"phase": "Failed"}
# cut: /api/v1/persistentvolumes/persistent-volume-v1
resource "kubernetes_persistent_volume_v1" "waits" {
  metadata {
    name = "persistent-volume-v1"
  }
  spec {
    access_modes = ["ReadWriteOnce"]
    capacity     = { storage = "1Gi" }
    persistent_volume_source {
      host_path {
        path = "/data"
      }
    }
  }
}

# busy: {}
# ready: {"phase": "Available"}
# failed: {"phase": "Failed"}
# cut: /api/v1/persistentvolumes/persistent-volume
resource "kubernetes_persistent_volume" "waits" {
  metadata {
    name = "persistent-volume"
  }
  spec {
    access_modes = ["ReadWriteOnce"]
    capacity     = { storage = "1Gi" }
    persistent_volume_source {
      host_path {
        path = "/data"
      }
    }
  }
}

# busy: {}
# ready: {"hard": {"count/leases.coordination.k8s.io": "5"}}
# cut: /api/v1/namespaces/default/resourcequotas/resource-quota-v1
resource "kubernetes_resource_quota_v1" "waits" {
  metadata {
    name = "resource-quota-v1"
  }
  spec {
    hard = { "count/leases.coordination.k8s.io" = 5 }
  }
  timeouts {
    create = "10m"
  }
}

# busy: {}
# ready: {"hard": {"count/leases.coordination.k8s.io": "5"}}
# cut: /api/v1/namespaces/default/resourcequotas/resource-quota
resource "kubernetes_resource_quota" "waits" {
  metadata {
    name = "resource-quota"
  }
  spec {
    hard = { "count/leases.coordination.k8s.io" = 5 }
  }
  timeouts {
    create = "10m"
  }
}

# busy: {"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1}
# ready: {"availableReplicas": 1}
# failed: {"conditions": [{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]}
# cut: /apis/apps/v1/namespaces/default/deployments/rolled-out
resource "kubernetes_manifest" "rolled_out" {
  manifest = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "rolled-out", namespace = "default" }
    spec = {
      selector = { matchLabels = { app = "a" } }
      template = { metadata = { labels = { app = "a" } }, spec = { containers = [{ name = "a", image = "a:1" }] } }
    }
  }
  wait {
    rollout = true
  }
}

# busy: {"observedGeneration": 1, "replicas": 1, "readyReplicas": 1, "currentRevision": "a", "updateRevision": "b"}
# ready: {"updatedReplicas": 1, "currentRevision": "b"}
# cut: /apis/apps/v1/namespaces/default/statefulsets/rolled-out-set
resource "kubernetes_manifest" "rolled_out_set" {
  manifest = {
    apiVersion = "apps/v1"
    kind       = "StatefulSet"
    metadata   = { name = "rolled-out-set", namespace = "default" }
    spec = {
      serviceName = "a"
      selector    = { matchLabels = { app = "a" } }
      template    = { metadata = { labels = { app = "a" } }, spec = { containers = [{ name = "a", image = "a:1" }] } }
    }
  }
  wait {
    rollout = true
  }
}

# busy: {"observedGeneration": 1, "desiredNumberScheduled": 2, "updatedNumberScheduled": 2, "numberAvailable": 1}
# ready: {"numberAvailable": 2}
# cut: /apis/apps/v1/namespaces/default/daemonsets/rolled-out-daemons
resource "kubernetes_manifest" "rolled_out_daemons" {
  manifest = {
    apiVersion = "apps/v1"
    kind       = "DaemonSet"
    metadata   = { name = "rolled-out-daemons", namespace = "default" }
    spec = {
      selector = { matchLabels = { app = "a" } }
      template = { metadata = { labels = { app = "a" } }, spec = { containers = [{ name = "a", image = "a:1" }] } }
    }
  }
  wait {
    rollout = true
  }
}

# busy: {"conditions": [{"type": "Available", "status": "False"}]}
# ready: {"conditions": [{"type": "Available", "status": "True"}]}
# cut: /apis/apps/v1/namespaces/default/deployments/condition
resource "kubernetes_manifest" "condition" {
  manifest = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "condition", namespace = "default" }
    spec = {
      selector = { matchLabels = { app = "a" } }
      template = { metadata = { labels = { app = "a" } }, spec = { containers = [{ name = "a", image = "a:1" }] } }
    }
  }
  wait {
    condition {
      type   = "Available"
      status = "True"
    }
  }
}

# busy: {"replicas": 1, "conditions": [{"type": "Available", "status": "False"}]}
# ready: {"conditions": [{"type": "Available", "status": "True"}]}
# cut: /apis/apps/v1/namespaces/default/deployments/fields
resource "kubernetes_manifest" "fields" {
  manifest = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "fields", namespace = "default" }
    spec = {
      selector = { matchLabels = { app = "a" } }
      template = { metadata = { labels = { app = "a" } }, spec = { containers = [{ name = "a", image = "a:1" }] } }
    }
  }
  wait {
    fields = { "status.replicas" = "*", "status.conditions[0].status" = "^T" }
  }
}
