lookup "helm_release" {
  id         = "${self.namespace}/${self.name}"
  ready      = true
  unfinished = found.status != "deployed"
}
