locals {
  moments = toset(["before", "after"])
}

# Helm first records a release as pending-install, then makes its objects, and then records it as deployed.

# cut: ^POST \S*/secrets\b.*v1\.begun-WHEN
# undo: ^DELETE \S*/secrets/\S*v1\.begun-WHEN
resource "helm_release" "begun" {
  for_each = local.moments
  name     = "begun-${each.key}"
  chart    = "./chart"
  wait     = false
}

# cut: ^POST \S*/configmaps\b.*midway-WHEN
# undo: ^DELETE \S*/configmaps/midway-WHEN
resource "helm_release" "midway" {
  for_each = local.moments
  name     = "midway-${each.key}"
  chart    = "./chart"
  wait     = false
}

# cut: ^PUT \S*/secrets/\S*v1\.ending-WHEN\.v1\b.*deployed
resource "helm_release" "ending" {
  for_each = local.moments
  name     = "ending-${each.key}"
  chart    = "./chart"
  wait     = false
  set      = [{ name = "colour", value = "red" }]
}

# cut: ^POST \S*/namespaces\b.*namespace-v1-WHEN
resource "kubernetes_namespace_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "namespace-v1-${each.key}"
  }
}

# cut: ^POST \S*/configmaps\b.*config-map-v1-WHEN
resource "kubernetes_config_map_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "config-map-v1-${each.key}"
  }
  data = { a = "b" }
}

# cut: ^POST \S*/secrets\b.*secret-v1-WHEN
resource "kubernetes_secret_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "secret-v1-${each.key}"
  }
  data = { a = "b" }
}

# cut: ^POST \S*/services\b.*service-v1-WHEN
resource "kubernetes_service_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "service-v1-${each.key}"
  }
  spec {
    port {
      port = 80
    }
  }
}

# cut: ^POST \S*/serviceaccounts\b.*service-account-v1-WHEN
resource "kubernetes_service_account_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "service-account-v1-${each.key}"
  }
}

# cut: ^POST \S*/roles\b.*role-v1-WHEN
resource "kubernetes_role_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "role-v1-${each.key}"
  }
  rule {
    api_groups = [""]
    resources  = ["pods"]
    verbs      = ["get"]
  }
}

# cut: ^POST \S*/clusterroles\b.*cluster-role-v1-WHEN
resource "kubernetes_cluster_role_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "cluster-role-v1-${each.key}"
  }
  rule {
    api_groups = [""]
    resources  = ["pods"]
    verbs      = ["get"]
  }
}

# cut: ^POST \S*/rolebindings\b.*role-binding-v1-WHEN
resource "kubernetes_role_binding_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "role-binding-v1-${each.key}"
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "view"
  }
  subject {
    kind = "User"
    name = "someone"
  }
}

# cut: ^POST \S*/clusterrolebindings\b.*cluster-role-binding-v1-WHEN
resource "kubernetes_cluster_role_binding_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "cluster-role-binding-v1-${each.key}"
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "view"
  }
  subject {
    kind = "User"
    name = "someone"
  }
}

# cut: ^POST \S*/storageclasses\b.*storage-class-v1-WHEN
resource "kubernetes_storage_class_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "storage-class-v1-${each.key}"
  }
  storage_provisioner = "example.com/disk"
}

# cut: ^POST \S*/deployments\b.*deployment-v1-WHEN
resource "kubernetes_deployment_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "deployment-v1-${each.key}"
  }
  wait_for_rollout = false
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

# cut: ^POST \S*/namespaces\b.*namespace-WHEN
resource "kubernetes_namespace" "cut" {
  for_each = local.moments
  metadata {
    name = "namespace-${each.key}"
  }
}

# cut: ^POST \S*/configmaps\b.*config-map-WHEN
resource "kubernetes_config_map" "cut" {
  for_each = local.moments
  metadata {
    name = "config-map-${each.key}"
  }
  data = { a = "b" }
}

# cut: ^POST \S*/secrets\b.*secret-WHEN
resource "kubernetes_secret" "cut" {
  for_each = local.moments
  metadata {
    name = "secret-${each.key}"
  }
  data = { a = "b" }
}

# cut: ^POST \S*/services\b.*service-WHEN
resource "kubernetes_service" "cut" {
  for_each = local.moments
  metadata {
    name = "service-${each.key}"
  }
  spec {
    port {
      port = 80
    }
  }
}

# cut: ^POST \S*/serviceaccounts\b.*service-account-WHEN
resource "kubernetes_service_account" "cut" {
  for_each = local.moments
  metadata {
    name = "service-account-${each.key}"
  }
}

# cut: ^POST \S*/roles\b.*role-WHEN
resource "kubernetes_role" "cut" {
  for_each = local.moments
  metadata {
    name = "role-${each.key}"
  }
  rule {
    api_groups = [""]
    resources  = ["pods"]
    verbs      = ["get"]
  }
}

# cut: ^POST \S*/clusterroles\b.*cluster-role-WHEN
resource "kubernetes_cluster_role" "cut" {
  for_each = local.moments
  metadata {
    name = "cluster-role-${each.key}"
  }
  rule {
    api_groups = [""]
    resources  = ["pods"]
    verbs      = ["get"]
  }
}

# cut: ^POST \S*/rolebindings\b.*role-binding-WHEN
resource "kubernetes_role_binding" "cut" {
  for_each = local.moments
  metadata {
    name = "role-binding-${each.key}"
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "view"
  }
  subject {
    kind = "User"
    name = "someone"
  }
}

# cut: ^POST \S*/clusterrolebindings\b.*cluster-role-binding-WHEN
resource "kubernetes_cluster_role_binding" "cut" {
  for_each = local.moments
  metadata {
    name = "cluster-role-binding-${each.key}"
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "view"
  }
  subject {
    kind = "User"
    name = "someone"
  }
}

# cut: ^POST \S*/storageclasses\b.*storage-class-WHEN
resource "kubernetes_storage_class" "cut" {
  for_each = local.moments
  metadata {
    name = "storage-class-${each.key}"
  }
  storage_provisioner = "example.com/disk"
}

# cut: ^POST \S*/deployments\b.*deployment-WHEN
resource "kubernetes_deployment" "cut" {
  for_each = local.moments
  metadata {
    name = "deployment-${each.key}"
  }
  wait_for_rollout = false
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

# cut: ^POST \S*/statefulsets\b.*stateful-set-v1-WHEN
resource "kubernetes_stateful_set_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "stateful-set-v1-${each.key}"
  }
  wait_for_rollout = false
  spec {
    service_name = "a"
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

# cut: ^POST \S*/daemonsets\b.*daemon-set-v1-WHEN
resource "kubernetes_daemon_set_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "daemon-set-v1-${each.key}"
  }
  wait_for_rollout = false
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

# cut: ^POST \S*/jobs\b.*job-v1-WHEN
resource "kubernetes_job_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "job-v1-${each.key}"
  }
  wait_for_completion = false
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
}

# cut: ^POST \S*/cronjobs\b.*cron-job-v1-WHEN
resource "kubernetes_cron_job_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "cron-job-v1-${each.key}"
  }
  spec {
    schedule = "0 0 * * *"
    job_template {
      metadata {}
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
    }
  }
}

# cut: ^POST \S*/ingresses\b.*ingress-v1-WHEN
resource "kubernetes_ingress_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "ingress-v1-${each.key}"
  }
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

# cut: ^POST \S*/networkpolicies\b.*network-policy-v1-WHEN
resource "kubernetes_network_policy_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "network-policy-v1-${each.key}"
  }
  spec {
    pod_selector {}
    policy_types = ["Ingress"]
  }
}

# cut: ^POST \S*/persistentvolumeclaims\b.*persistent-volume-claim-v1-WHEN
resource "kubernetes_persistent_volume_claim_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "persistent-volume-claim-v1-${each.key}"
  }
  wait_until_bound = false
  spec {
    access_modes = ["ReadWriteOnce"]
    resources {
      requests = { storage = "1Gi" }
    }
  }
}

# cut: ^POST \S*/priorityclasses\b.*priority-class-v1-WHEN
resource "kubernetes_priority_class_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "priority-class-v1-${each.key}"
  }
  value = 1
}

# cut: ^POST \S*/priorityclasses\b.*priority-class-WHEN
resource "kubernetes_priority_class" "cut" {
  for_each = local.moments
  metadata {
    name = "priority-class-${each.key}"
  }
  value = 1
}

# cut: ^POST \S*/ingressclasses\b.*ingress-class-v1-WHEN
resource "kubernetes_ingress_class_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "ingress-class-v1-${each.key}"
  }
  spec {
    controller = "example.com/a"
  }
}

# cut: ^POST \S*/ingressclasses\b.*ingress-class-WHEN
resource "kubernetes_ingress_class" "cut" {
  for_each = local.moments
  metadata {
    name = "ingress-class-${each.key}"
  }
  spec {
    controller = "example.com/a"
  }
}

# cut: ^POST \S*/networkpolicies\b.*network-policy-WHEN
resource "kubernetes_network_policy" "cut" {
  for_each = local.moments
  metadata {
    name = "network-policy-${each.key}"
  }
  spec {
    pod_selector {}
    policy_types = ["Ingress"]
  }
}

# cut: ^POST \S*/limitranges\b.*limit-range-v1-WHEN
resource "kubernetes_limit_range_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "limit-range-v1-${each.key}"
  }
}

# cut: ^POST \S*/limitranges\b.*limit-range-WHEN
resource "kubernetes_limit_range" "cut" {
  for_each = local.moments
  metadata {
    name = "limit-range-${each.key}"
  }
}

# cut: ^POST \S*/poddisruptionbudgets\b.*pod-disruption-budget-v1-WHEN
resource "kubernetes_pod_disruption_budget_v1" "cut" {
  for_each = local.moments
  metadata {
    name = "pod-disruption-budget-v1-${each.key}"
  }
  spec {
    max_unavailable = 1
    selector {
      match_labels = { app = "a" }
    }
  }
}

# cut: ^POST \S*/horizontalpodautoscalers\b.*horizontal-pod-autoscaler-v2-WHEN
resource "kubernetes_horizontal_pod_autoscaler_v2" "cut" {
  for_each = local.moments
  metadata {
    name = "horizontal-pod-autoscaler-v2-${each.key}"
  }
  spec {
    max_replicas = 2
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "a"
    }
  }
}

# cut: ^PATCH \S*/configmaps/manifest-WHEN\?fieldManager
resource "kubernetes_manifest" "cut" {
  for_each = local.moments
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "manifest-${each.key}", namespace = "default" }, data = { a = "b" } }
}

# cut: ^PATCH \S*/namespaces/manifest-WHEN\?fieldManager
resource "kubernetes_manifest" "global" {
  for_each = local.moments
  manifest = { apiVersion = "v1", kind = "Namespace", metadata = { name = "manifest-${each.key}" } }
}
