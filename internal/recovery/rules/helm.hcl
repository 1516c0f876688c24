swept = ["helm_release"]

# Helm runs inside the provider, and records a release as deployed only after its hooks and its wait.
# So a pending release is not on its way anywhere: what was working on it has died, or is someone else's.
lookup "helm_release" {
  id      = "${self.namespace}/${self.name}"
  id_form = "NAMESPACE/NAME"
  # An uninstall deletes the chart's volume claims and custom resources.
  holds_data = true
  ready      = true
  failed     = found.status != "deployed"
  advice = one([for release in ["--namespace ${shellquote(found.namespace)} ${shellquote(found.name)}"] : {
    pending-install  = <<-TEXT
      The release ${found.name} is pending-install, and Helm refuses to change it.
      Unless another Helm is at work on it, uninstall it, which deletes its objects and any data in them:
        helm uninstall ${release}
      Or keep them, and go without the install hooks that have not run:
        helm rollback ${release} ${try(found.metadata.revision, found.metadata[0].revision)}
    TEXT
    pending-upgrade  = <<-TEXT
      The release ${found.name} is pending-upgrade, and Helm refuses to change it.
      Unless another Helm is at work on it, go back to the revision before:
        helm rollback ${release} ${try(found.metadata.revision, found.metadata[0].revision) - 1}
    TEXT
    pending-rollback = <<-TEXT
      The release ${found.name} is pending-rollback, and Helm refuses to change it.
      Unless another Helm is at work on it, do that rollback again:
        helm rollback ${release} ${try(found.metadata.revision, found.metadata[0].revision)}
    TEXT
  }[found.status]])
}
