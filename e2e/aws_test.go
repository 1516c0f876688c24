package e2e

import (
	"encoding/xml"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"belay/internal/testing/harness"
	"belay/internal/testing/lab"
)

func TestAWS(t *testing.T) {
	t.Parallel()
	lab.Provider(t, "hashicorp/aws")
	server := lab.StartMoto(t)
	e, aws := newRealEstate(t, "aws", server.Env...), moto{t, server.Endpoint}
	const key, alias, vpc, bucket = "aws_kms_key.main", "aws_kms_alias.main", "aws_vpc.main", "aws_s3_bucket.main"

	e.apply("", each("create", key, alias, vpc, bucket))
	first := e.outputs()
	aws.want("key for test "+first["key"], "alias/main-1 "+first["key"], "10.1.0.0/16 "+first["vpc"], "belay-1")

	e.apply(`stage = "live"`, each("update", key, vpc, bucket))
	aws.want("key for live "+first["key"], "alias/main-1 "+first["key"], "10.1.0.0/16 "+first["vpc"], "belay-1")

	replaced := "stage = \"live\"\ngeneration = 2\n"
	e.apply(replaced, map[string]string{key: "create,delete", alias: "delete,create", vpc: "delete,create", bucket: "delete,create"})
	second := e.outputs()
	aws.want("key for live "+second["key"], "alias/main-2 "+second["key"], "10.2.0.0/16 "+second["vpc"], "belay-2")

	e.destroy(4)
	aws.want()
}

// An AWS identity holds the account's ID, which this setting takes away.
func TestAWSIdentityChanges(t *testing.T) {
	t.Parallel()
	lab.Provider(t, "hashicorp/aws")
	dir := harness.NewDir(t, lab.StartMoto(t).Env...)
	dir.Write("main.tf", `variable "skip" {}
variable "note" {}
provider "aws" { skip_requesting_account_id = var.skip }
resource "aws_ssm_parameter" "a" {
  name  = "a"
  type  = "String"
  value = var.note
}`)
	dir.Belay("init")
	dir.Belay("apply", "-auto-approve", "-var=skip=false", "-var=note=one")
	requireTexts(t, dir.Belay("plan", "-var=skip=true", "-var=note=one"), "No changes.")
	requireTexts(t, dir.Belay("apply", "-auto-approve", "-refresh=false", "-var=skip=true", "-var=note=two"), "1 changed")
	requireTexts(t, dir.Belay("destroy", "-auto-approve", "-var=skip=false", "-var=note=two"), "1 destroyed")
}

// moto asks the emulator itself, since no plan shows an object that a state has lost.
type moto struct {
	t        *testing.T
	endpoint string
}

// want expects exactly these live keys, aliases, networks and buckets, in that order.
func (m moto) want(objects ...string) {
	m.t.Helper()
	var found struct {
		Keys        []struct{ KeyID string }
		KeyMetadata struct{ KeyState, Description string }
		Aliases     []struct{ AliasName, TargetKeyID string }
		Networks    []struct {
			ID      string `xml:"vpcId"`
			Block   string `xml:"cidrBlock"`
			Default bool   `xml:"isDefault"`
		} `xml:"vpcSet>item"`
		Buckets []string `xml:"Buckets>Bucket>Name"`
	}
	var got []string
	m.kms("ListKeys", "{}", &found)
	for _, key := range found.Keys {
		if m.kms("DescribeKey", `{"KeyId":"`+key.KeyID+`"}`, &found); found.KeyMetadata.KeyState != "PendingDeletion" {
			got = append(got, found.KeyMetadata.Description+" "+key.KeyID)
		}
	}
	m.kms("ListAliases", "{}", &found)
	for _, alias := range found.Aliases {
		if !strings.HasPrefix(alias.AliasName, "alias/aws/") {
			got = append(got, alias.AliasName+" "+alias.TargetKeyID)
		}
	}
	query := url.Values{"Action": {"DescribeVpcs"}, "Version": {"2016-11-15"}}
	for _, reply := range []string{m.call(http.MethodPost, "ec2", "", query.Encode()), m.call(http.MethodGet, "s3", "", "")} {
		if err := xml.Unmarshal([]byte(reply), &found); err != nil {
			m.t.Fatalf("%v in:\n%s", err, reply)
		}
	}
	for _, network := range found.Networks {
		if !network.Default {
			got = append(got, network.Block+" "+network.ID)
		}
	}
	if diff := cmp.Diff(objects, append(got, found.Buckets...)); diff != "" {
		m.t.Fatalf("the account differs (-want +got):\n%s", diff)
	}
}

func (m moto) kms(action, body string, into any) {
	m.t.Helper()
	decodeJSON(m.t, m.call(http.MethodPost, "kms", "TrentService."+action, body), into)
}

// call needs no signature: moto reads only the service's name from the header.
func (m moto) call(method, service, target, body string) string {
	m.t.Helper()
	request, err := http.NewRequestWithContext(m.t.Context(), method, m.endpoint, strings.NewReader(body))
	if err != nil {
		m.t.Fatal(err)
	}
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/"+service+"/aws4_request, SignedHeaders=host, Signature=0")
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if target != "" {
		request.Header.Set("Content-Type", "application/x-amz-json-1.1")
		request.Header.Set("X-Amz-Target", target)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		m.t.Fatal(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		m.t.Fatalf("%s %s: %s, %v:\n%s", service, target, response.Status, err, reply)
	}
	return string(reply)
}
