package e2e

import (
	"strings"
	"testing"

	"belay/internal/testing/harness"
	"belay/internal/testing/lab"
)

// The cluster has no nodes, so a release that waits for its deployment always runs out of time.
func TestHelmWaitRunsOut(t *testing.T) {
	t.Parallel()
	cluster := startGatedCluster(t)
	dir := cluster.checkout(t, "wait", `
variable "wait" { default = false }
resource "helm_release" "shop" {
  name    = "shop"
  chart   = "./chart"
  wait    = var.wait
  timeout = 1
  set     = [{ name = "waits", value = var.wait }]
}
resource "terraform_data" "dependant" { input = helm_release.shop.wait }`)
	dir.Write("chart/templates/deployment.yaml", `apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec: {containers: [{name: shop, image: shop}]}
`)
	dir.Belay("apply", "-auto-approve")

	failed := dir.Run(harness.Belay(t), "apply", "-auto-approve", "-no-color", "-var=wait=true")
	if failed.Code != 1 || strings.Contains(failed.Stdout, "dependant: Modifying") {
		t.Fatal(failed)
	}
	// Helm keeps a secret for each revision.
	revisions := requireOK(t, "GET", cluster.url+"/api/v1/namespaces/default/secrets?labelSelector=owner%3Dhelm")
	if !strings.Contains(revisions, "shop.v2") || strings.Contains(revisions, "shop.v3") {
		t.Errorf("the upgrade was not sent exactly once:\n%s", failed)
	}
}

func TestRenamedPoliciesSurvive(t *testing.T) {
	t.Parallel()
	lab.Provider(t, "hashicorp/aws")
	dir := harness.NewDir(t, lab.StartMoto(t).Env...)
	const config = `
provider "aws" { region = "us-east-1" }
resource "aws_iam_role" "app" {
  name               = "app"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = "*" } }] })
}
resource "aws_iam_role_policy" "NAME" {
  count  = 4
  name   = "policy${count.index}"
  role   = aws_iam_role.app.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:ListBucket", Resource = "*" }] })
}
resource "aws_cloudwatch_log_resource_policy" "NAME" {
  for_each        = toset(["us-east-1", "eu-west-1"])
  region          = each.key
  policy_name     = "logs"
  policy_document = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "logs:PutLogEvents", Resource = "*" }] })
}
resource "time_sleep" "NAME" {
  depends_on       = [aws_iam_role_policy.NAME, aws_cloudwatch_log_resource_policy.NAME]
  destroy_duration = "1s"
}`
	dir.Write("belay.hcl", `settling_time = "0s"`)
	dir.Write("main.tf", strings.ReplaceAll(config, "NAME", "before"))
	dir.Belay("init")
	dir.Belay("apply", "-auto-approve")

	dir.Write("main.tf", strings.ReplaceAll(config, "NAME", "after"))
	dir.Belay("apply", "-auto-approve")
	// The refresh asks the cloud for each policy.
	dir.Belay("plan", "-detailed-exitcode")
}

// This setting has a made-up ID and no required argument, and its delete turns it off.
func TestRenamedSettingIsNotLeftOff(t *testing.T) {
	t.Parallel()
	lab.Provider(t, "hashicorp/aws")
	dir := harness.NewDir(t, lab.StartMoto(t).Env...)
	const config = `
provider "aws" { region = "us-east-1" }
resource "aws_ebs_encryption_by_default" "NAME" {
  enabled = true
  lifecycle { create_before_destroy = true }
}
resource "terraform_data" "user" { input = aws_ebs_encryption_by_default.NAME.id }`
	dir.Write("main.tf", strings.ReplaceAll(config, "NAME", "before"))
	dir.Belay("init")
	dir.Belay("apply", "-auto-approve")

	dir.Write("main.tf", strings.ReplaceAll(config, "NAME", "after"))
	renamed := dir.Run(harness.Belay(t), "apply", "-auto-approve", "-no-color")
	requireTexts(t, renamed.Stderr, "Object was changed under another address")
	dir.Belay("apply", "-auto-approve")
	dir.Belay("plan", "-detailed-exitcode")
}
