//go:build unix

package e2e

import (
	"net/http"
	"testing"
)

func TestLookupsDoNotAskForASecondCode(t *testing.T) {
	t.Parallel()
	dir := startFarAccount(t, 0, func(*http.Request) {}).checkout(t, `
provider "aws" {
  profile             = "mfa"
  shared_config_files = ["aws-config"]
}
resource "aws_cloudwatch_log_group" "a" { name = "a" }`)
	dir.Write("aws-config", "[profile mfa]\ncredential_process = sh ask\n")
	// Like the service, it takes each code once.
	dir.Write("ask", `set -e
printf 'code? ' >/dev/tty
[ ! -e used ] || touch asked-twice
mkdir used
read -r code </dev/tty
echo '{"Version": 1, "AccessKeyId": "test", "SecretAccessKey": "test"}'`)
	s := onTerminal(t, dir, "belay apply -auto-approve; ls asked-twice >/dev/null 2>&1 || echo asked once")
	s.answer("code? ", "111\n")
	s.wantEnd("Creates went ahead without lookups", "1 added", "asked once")
}
