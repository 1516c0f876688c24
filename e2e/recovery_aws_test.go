package e2e

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"belay/internal/testing/harness"
	"belay/internal/testing/lab"
)

// gatedAWS is a moto that keeps states directly, and that the provider reaches through a gate.
type gatedAWS struct {
	shared
	*gate
}

func startGatedAWS(t *testing.T) gatedAWS {
	lab.Provider(t, "hashicorp/aws")
	backend := startS3(t)
	const setting = "AWS_ENDPOINT_URL="
	endpoint := backend.env[slices.IndexFunc(backend.env, func(entry string) bool { return strings.HasPrefix(entry, setting) })]
	return gatedAWS{backend, startGate(t, strings.TrimPrefix(endpoint, setting), http.DefaultTransport)}
}

func (g *gate) awsEnv() []string { return []string{"AWS_ENDPOINT_URL=" + g.url, "HTTP_PROXY=" + g.url} }

func (a gatedAWS) checkout(t *testing.T, state, config string) *harness.Dir {
	t.Helper()
	return a.recoveryRunner(t, state, config, a.awsEnv()...)
}

func TestRecoveryOnAWS(t *testing.T) {
	t.Parallel()
	aws, config := startGatedAWS(t), recoveryConfig(t, "aws")
	aws.loseRunner(t, aws.checkout(t, "cut", config), cutsIn(config, beforeCall, afterCall))

	next := aws.checkout(t, "cut", config)
	requireTexts(t, next.Belay("apply", "-auto-approve", "-parallelism=20"), " 0 destroyed.")
	aws.wantOneOfEach(t)
	// This plan reads the keys, so it also shows that their rotation is on.
	next.Belay("plan", "-detailed-exitcode")

	t.Run("conflict with no doubt", aws.conflict)
}

var printedImport = regexp.MustCompile(`(?s)import \{[^}]*to = \w+\.pasted[^}]*\}`)

// conflict meets objects of the first state from a second one, which knows nothing of them.
func (a gatedAWS) conflict(t *testing.T) {
	dir := a.checkout(t, "conflict", `
resource "aws_cloudwatch_log_group" "pasted" {
  name   = "far-after"
  region = "eu-west-1"
}
resource "aws_security_group" "pasted" {
  name = "shared"
}
resource "aws_secretsmanager_secret" "named" {
  name = "shared"
}
resource "aws_key_pair" "named" {
  key_name   = "far-after"
  region     = "eu-west-1"
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"
}`)
	refused := dir.Run(harness.Belay(t), "apply", "-auto-approve", "-no-color")
	blocks := printedImport.FindAllString(refused.Stderr, -1)
	if refused.Code != 1 || len(blocks) != 2 {
		t.Fatal(refused)
	}
	requireTexts(t, refused.Stderr, "belay apply -adopt=aws_key_pair.named")
	dir.Write("import.tf", strings.Join(blocks, "\n"))
	output := dir.Belay("apply", "-auto-approve", "-adopt=aws_key_pair.named", "-adopt=aws_secretsmanager_secret.named")
	requireTexts(t, output, "4 imported, 0 added", " 0 destroyed.")
	dir.Belay("plan", "-detailed-exitcode")
}

// outOfCapacity refuses every RunInstances, and launches a stranger's instance like it instead.
type outOfCapacity struct {
	mu      sync.Mutex
	changes []string
}

func (o *outOfCapacity) RoundTrip(r *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(r.Body)
	form, _ := url.ParseQuery(string(body))
	action := form.Get("Action")
	if !strings.HasPrefix(action, "Describe") && !strings.HasPrefix(action, "Get") {
		o.mu.Lock()
		o.changes = append(o.changes, action)
		o.mu.Unlock()
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil || action != "RunInstances" {
		return response, err
	}
	response.Body.Close()
	const refusal = "<Response><Errors><Error><Code>InsufficientInstanceCapacity</Code><Message>None left.</Message></Error></Errors></Response>"
	return &http.Response{StatusCode: http.StatusInternalServerError, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(refusal))}, nil
}

func TestRefusedCreateLeavesAStrangersTwin(t *testing.T) {
	t.Parallel()
	lab.Provider(t, "hashicorp/aws")
	server, api := lab.StartMoto(t), &outOfCapacity{}
	dir := harness.NewDir(t, slices.Concat(server.Env, startGate(t, server.Endpoint, api).awsEnv())...)
	dir.Write("belay.hcl", `settling_time = "0s"`)
	dir.Write("main.tf", `
provider "aws" {
  max_retries = 1
}
resource "aws_instance" "site" {
  ami           = "ami-12c6146b"
  instance_type = "t3.micro"
  tags          = { Name = "site" }
}`)
	dir.Belay("init")
	refused := dir.Run(harness.Belay(t), "apply", "-auto-approve", "-no-color")
	if refused.Code != 1 || !strings.Contains(refused.Stderr, "InsufficientInstanceCapacity") {
		t.Fatal(refused)
	}
	dir.Belay("destroy", "-auto-approve")
	if got := slices.Compact(api.changes); !slices.Equal(got, []string{"RunInstances"}) {
		t.Errorf("the changing calls were %v", got)
	}
}

// The built-in rules are checked against no schema when they run, but those of belay.hcl are.
func TestAWSRulesFitTheProvider(t *testing.T) {
	t.Parallel()
	lab.Provider(t, "hashicorp/aws")
	rules, err := os.ReadFile(filepath.Join(harness.Root(), "internal", "recovery", "rules", "aws.hcl"))
	if err != nil {
		t.Fatal(err)
	}
	dir := harness.NewDir(t, lab.StartMoto(t).Env...)
	dir.Write("main.tf", `resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }`)
	dir.Write("belay.hcl", string(rules))
	dir.Belay("init")
	dir.Belay("plan")
	dir.Write("belay.hcl", strings.Replace(string(rules), "found.status", "found.standing", 1))
	if misspelt := dir.Run(harness.Belay(t), "plan"); misspelt.Code != 1 {
		t.Fatal(misspelt)
	}
}
