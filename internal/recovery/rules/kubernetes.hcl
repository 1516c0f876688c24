lookup "kubernetes_namespace_v1" {
  also = [
    "kubernetes_namespace", "kubernetes_cluster_role_v1", "kubernetes_cluster_role", "kubernetes_cluster_role_binding_v1",
    "kubernetes_cluster_role_binding", "kubernetes_storage_class_v1", "kubernetes_storage_class",
  ]
  id = self.metadata[0].name
}

lookup "kubernetes_config_map_v1" {
  also = [
    "kubernetes_config_map", "kubernetes_secret_v1", "kubernetes_secret", "kubernetes_service_v1", "kubernetes_service",
    "kubernetes_service_account_v1", "kubernetes_service_account", "kubernetes_role_v1", "kubernetes_role",
    "kubernetes_role_binding_v1", "kubernetes_role_binding", "kubernetes_deployment_v1", "kubernetes_deployment",
    "kubernetes_stateful_set_v1", "kubernetes_daemon_set_v1", "kubernetes_job_v1", "kubernetes_cron_job_v1",
    "kubernetes_ingress_v1", "kubernetes_network_policy_v1", "kubernetes_persistent_volume_claim_v1",
  ]
  id = "${self.metadata[0].namespace}/${self.metadata[0].name}"
}
