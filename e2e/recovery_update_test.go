package e2e

import (
	"fmt"
	"regexp"
	"testing"

	"belay/internal/testing/harness"
)

// A resize stops the instance, changes it and starts it. Once the size is right, no plan shows that the last step is missing.
func TestKilledResizeIsNotTakenForFinished(t *testing.T) {
	t.Parallel()
	const config = `
data "aws_ami_ids" "any" { owners = ["amazon"] }
resource "aws_instance" "web" {
  ami           = sort(data.aws_ami_ids.any.ids)[0]
  instance_type = %q
  %s
}`
	for name, more := range map[string]string{"alone": "", "with a later step": "disable_api_termination = true"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			aws, large := startGatedAWS(t), fmt.Sprintf(config, "t3.large", more)
			aws.checkout(t, "resize", fmt.Sprintf(config, "t3.micro", "")).Belay("apply", "-auto-approve")
			start := &cut{address: "aws_instance.web", when: beforeCall, call: regexp.MustCompile("Action=StartInstances")}
			aws.loseRunner(t, aws.checkout(t, "resize", large), []*cut{start})

			next := aws.checkout(t, "resize", large)
			held := next.Run(harness.Belay(t), "apply", "-auto-approve", "-no-color")
			if held.Code != 1 {
				t.Fatal(held)
			}
			requireTexts(t, held.Stderr, "instance_state", "belay recover -done aws_instance.web")
			next.Belay("recover", "-done", "aws_instance.web")
			next.Belay("apply", "-auto-approve")
		})
	}
}
