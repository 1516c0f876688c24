package provisioning

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

const machine = "/subscriptions/1/resourceGroups/g/providers/Microsoft.Compute/virtualMachines/m"

func logged(path, head, body string) string {
	return "2026/01/02 03:04:05 [DEBUG] AzureRM Response for https://management.localhost" + path + "?api-version=1: \n" + head + "\r\n\r\n" + body + "\n"
}

func standing(path, state string) string {
	return logged(path, "HTTP/2.0 200 OK\r\nConnection: close", `{"properties": {"provisioningState": "`+state+`"}}`)
}

// stateIn writes a log in pieces of a size, and does not wait for more.
func stateIn(id, text string, size int) string {
	var log Log
	watch := log.Watch(id)
	for ; text != ""; text = text[min(size, len(text)):] {
		_, _ = log.Write([]byte(text[:min(size, len(text))]))
	}
	over, cancel := context.WithCancel(context.Background())
	cancel()
	return watch.End(over)
}

func TestState(t *testing.T) {
	const nested = "{\r\n  \"properties\": {\r\n    \"subnets\": [{\"properties\": {\"provisioningState\": \"Succeeded\"}}],\r\n    \"provisioningState\": \"Updating\"\r\n  }\r\n}"
	chunks := fmt.Sprintf("%x\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n", 20, nested[:20], len(nested)-20, nested[20:])
	for name, tc := range map[string]struct{ id, log, want string }{
		"its own":              {machine, standing(machine, "Creating"), "Creating"},
		"in another case":      {strings.ToUpper(machine), standing(machine, "Failed"), "Failed"},
		"the first of two":     {machine, standing(machine, "Creating") + standing(machine, "Succeeded"), "Creating"},
		"among others":         {machine, standing(machine+"2", "Failed") + standing(machine, "Creating") + standing(machine+"/extensions/e", "Failed"), "Creating"},
		"a shorter name's":     {machine + "2", standing(machine, "Failed"), ""},
		"after its parent's":   {machine + "/extensions/e", standing(machine, "Succeeded") + standing(machine+"/extensions/e", "Failed"), "Failed"},
		"only its parent's":    {machine + "/dataDisks/d", standing(machine, "Updating"), "Updating"},
		"none of its own":      {machine + "/x/y", standing(machine, "Failed") + logged(machine+"/x/y", "HTTP/2.0 200 OK", "{}"), ""},
		"an association's":     {machine + "|/subscriptions/2", standing(machine, "Updating"), "Updating"},
		"on several lines":     {machine, logged(machine, "HTTP/2.0 200 OK", nested), "Updating"},
		"in chunks":            {machine, logged(machine, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked", chunks), "Updating"},
		"of an error":          {machine, logged(machine, "HTTP/2.0 409 Conflict", nested), ""},
		"cut short":            {machine, logged(machine, "HTTP/2.0 200 OK", nested[:90]), ""},
		"not a state's name":   {machine, standing(machine, "key=secret"), ""},
		"in a log that is off": {machine, "", ""},
	} {
		for _, size := range []int{1, 7, 1 << 20} {
			if got := stateIn(tc.id, tc.log, size); got != tc.want {
				t.Errorf("%s, in pieces of %d: got %q, want %q", name, size, got, tc.want)
			}
		}
	}
}

func FuzzState(f *testing.F) {
	f.Add(standing(machine, "Creating"), uint8(3))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		whole := stateIn(machine, text, len(text))
		if pieces := stateIn(machine, text, int(size)+1); pieces != whole || whole != "" && !stateForm.MatchString(whole) {
			t.Errorf("got %q at once, and %q in pieces", whole, pieces)
		}
	})
}
