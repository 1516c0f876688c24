package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"belay/internal/testing/fakecloud"
	"belay/internal/testing/harness"
	"belay/internal/testing/lab"
)

var slowTypes = flag.Bool("slow-types", false, "cut the Azure types too whose provider sleeps for minutes")

// cloudRun is a directory whose provider talks to a fake cloud of its own.
type cloudRun struct {
	*harness.Dir
	cloud *fakecloud.Cloud
	t     *testing.T
}

func newCloudRun(t *testing.T, provider, config string) cloudRun {
	t.Helper()
	lab.Provider(t, "hashicorp/"+provider)
	cloud := fakecloud.Start(t)
	dir := harness.NewDir(t, append(cloud.Env(), "GOOGLE_REGION=europe-west1", "GOOGLE_ZONE=europe-west1-b")...)
	dir.Write("main.tf", config)
	dir.Write("provider.tf", map[string]string{"azurerm": fakecloud.AzureProvider, "google": fakecloud.GoogleProvider}[provider])
	dir.Write("belay.hcl", "settling_time = \"0s\"\nsighting_time = \"1m\"")
	dir.Belay("init")
	return cloudRun{dir, cloud, t}
}

var applyAll = []string{"apply", "-auto-approve", "-no-color", "-parallelism=100"}

// kill applies until a number of creates are cut, and kills the run.
func (r cloudRun) kill(creates int) {
	r.t.Helper()
	r.cloud.Arm()
	run := r.Start(harness.Belay(r.t), applyAll...)
	harness.Eventually(r.t, "the cuts", func() bool {
		return len(r.cloud.Cut()) >= creates || run.Ended() || strings.Contains(run.Stdout(), "errored after")
	})
	if !run.Ended() {
		run.Signal(os.Kill)
	}
	if result, cut := run.Wait(), r.cloud.Cut(); len(cut) != creates {
		r.t.Fatalf("want %d cuts, got:\n%s\n%s", creates, strings.Join(cut, "\n"), result)
	}
	r.cloud.Disarm()
}

// cutEach cuts the create of each resource before and after its request. One apply follows, which also
// makes each uncut. All three must end alike, in the cloud and in the state.
func (r cloudRun) cutEach(resources int) (output string) {
	r.t.Helper()
	r.Write("moments.auto.tfvars", `moments = ["before", "after"]`)
	r.kill(2 * resources)
	r.Write("moments.auto.tfvars", `moments = ["before", "after", "uncut"]`)
	output = r.Belay(applyAll...)
	if working := r.cloud.Unfinished(); len(working) > 0 {
		r.t.Errorf("the apply did not wait for:\n%s", strings.Join(working, "\n"))
	}
	for what, all := range map[string]map[string]string{"cloud": r.cloud.Objects(), "state": r.attributes()} {
		uncut := ofMoment(all, "uncut")
		if len(uncut) < resources {
			r.t.Errorf("the %s has only %d uncut entries", what, len(uncut))
		}
		for _, moment := range []string{"before", "after"} {
			if diff := cmp.Diff(uncut, ofMoment(all, moment)); diff != "" {
				r.t.Errorf("the %s differs (-uncut +cut %s the request):\n%s", what, moment, diff)
			}
		}
	}
	return output
}

// byChance matches what the cloud or the provider makes up: GUIDs, numbers and times.
var byChance = regexp.MustCompile(`[0-9a-f]{8}-[-0-9a-f]{27}|[0-9a-f]*77\d{10}|\d{4}-\d\d-\d\dT[\d:]+Z`)

// ofMoment lists the entries that have a moment's word, without that word and what differs by chance.
func ofMoment(all map[string]string, moment string) []string {
	var entries []string
	for key, value := range all {
		if entry := key + " = " + value; strings.Contains(entry, moment) {
			entries = append(entries, byChance.ReplaceAllString(strings.ReplaceAll(entry, moment, "MOMENT"), "CHANCE"))
		}
	}
	slices.Sort(entries)
	return entries
}

// attributes has each value in the state by its path. It leaves out empty ones, which providers take for unset.
func (r cloudRun) attributes() map[string]string {
	var stored struct {
		Resources []struct {
			Type, Name string
			Instances  []struct {
				Key        string `json:"index_key"`
				Attributes any
			}
		}
	}
	if err := json.Unmarshal([]byte(r.Read("terraform.tfstate")), &stored); err != nil {
		r.t.Fatal(err)
	}
	all := map[string]string{}
	for _, resource := range stored.Resources {
		for _, instance := range resource.Instances {
			flattenInto(all, resource.Type+"."+resource.Name+"."+instance.Key, instance.Attributes)
		}
	}
	maps.DeleteFunc(all, func(_, value string) bool { return slices.Contains([]string{"", "<nil>", "false", "0"}, value) })
	return all
}

func flattenInto(all map[string]string, path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, inner := range value {
			flattenInto(all, path+"."+name, inner)
		}
	case []any:
		for i, inner := range value {
			flattenInto(all, fmt.Sprint(path, ".", i), inner)
		}
	case float64:
		all[path] = strconv.FormatFloat(value, 'f', -1, 64)
	default:
		all[path] = fmt.Sprint(value)
	}
}

const givenGroup = "/subscriptions/" + fakecloud.Subscription + "/resourceGroups/given"

func giveAzureParents(cloud *fakecloud.Cloud) {
	const (
		vault   = `{"properties": {"enableSoftDelete": true, "enablePurgeProtection": true, "accessPolicies": []}}`
		card    = `{"location": "westeurope", "properties": {"ipConfigurations": [{"name": "main"}]}}`
		machine = `{"location": "westeurope", "properties": {"storageProfile": {"dataDisks": []}}}`
		role    = `{"properties": {"principalId": "44444444-4444-4444-4444-444444444444",
			"roleDefinitionId": "/subscriptions/` + fakecloud.Subscription + `/providers/Microsoft.Authorization/roleDefinitions/another"}}`
	)
	cloud.PutAzure(givenGroup, "")
	for id, body := range map[string]string{
		"Network/virtualNetworks/given-WHEN": "", "Network/virtualNetworks/scope-WHEN": "", "Network/privateDnsZones/given.example": "",
		"Network/networkInterfaces/given": card, "Network/networkInterfaces/given-WHEN": card,
		"Compute/virtualMachines/given-WHEN": machine, "Compute/virtualMachines/extended-WHEN": machine,
		"Compute/disks/given-WHEN": `{"sku": {"name": "Standard_LRS"}}`,
		"Network/virtualNetworks/scope-WHEN/providers/Microsoft.Authorization/roleAssignments/55555555-5555-5555-5555-555555555555": role,
		"KeyVault/vaults/given": vault, "KeyVault/vaults/given-WHEN": vault, "Storage/storageAccounts/given": `{"kind": "StorageV2"}`,
	} {
		for _, moment := range []string{"before", "after", "uncut"} {
			cloud.PutAzure(givenGroup+"/providers/Microsoft."+strings.ReplaceAll(id, "WHEN", moment), body)
		}
	}
}

func TestRecoveryOnAzure(t *testing.T) {
	t.Parallel()
	config := recoveryConfig(t, "azurerm")
	run := newCloudRun(t, "azurerm", config)
	giveAzureParents(run.cloud)
	resources := strings.Count(config, "\nresource ") - strings.Count(config, "var.slow ?")
	if *slowTypes {
		run.Write("slow.auto.tfvars", "slow = true")
		resources = strings.Count(config, "\nresource ")
	}
	requireTexts(t, run.cutEach(resources), " 0 destroyed.")
}

func TestRecoveryOnGoogle(t *testing.T) {
	t.Parallel()
	config := recoveryConfig(t, "google")
	run := newCloudRun(t, "google", config)
	for _, moment := range []string{"before", "after", "uncut"} {
		run.cloud.PutGoogle("container/projects/"+fakecloud.Project+"/locations/europe-west1/clusters/given-"+moment, `{"status": "RUNNING"}`)
	}
	output := run.cutEach(strings.Count(config, "\nresource "))
	requireTexts(t, output, `google_compute_network.closed["after"]: Destruction complete`, " 1 destroyed.")
}

// fails applies, expects that to fail, and returns all that it printed.
func (r cloudRun) fails() string {
	r.t.Helper()
	result := r.Run(harness.Belay(r.t), applyAll...)
	if result.Code != 1 {
		r.t.Fatal(result)
	}
	return result.Stdout + result.Stderr
}

// failsElsewhere applies with a setting that points the provider at another place. Nothing may be made there.
func (r cloudRun) failsElsewhere(setting string) string {
	r.t.Helper()
	env, before := r.Env, slices.Sorted(maps.Keys(r.cloud.Objects()))
	r.Env = append(slices.Clone(env), setting)
	output := r.fails()
	r.Env = env
	if diff := cmp.Diff(before, slices.Sorted(maps.Keys(r.cloud.Objects()))); diff != "" {
		r.t.Errorf("with %s, the cloud changed:\n%s", setting, diff)
	}
	return output
}

func TestRecoveryStopsOnAzure(t *testing.T) {
	t.Parallel()
	run := newCloudRun(t, "azurerm", `
resource "azurerm_virtual_machine_extension" "script" {
  name                 = "failing"
  virtual_machine_id   = "`+givenGroup+`/providers/Microsoft.Compute/virtualMachines/extended-after"
  publisher            = "Microsoft.Azure.Extensions"
  type                 = "CustomScript"
  type_handler_version = "2.0"
}
resource "terraform_data" "dependant" { input = azurerm_virtual_machine_extension.script.id }

resource "azurerm_private_dns_zone" "data" {
  name                = "failing.after.example"
  resource_group_name = "given"
}

# Its data source finds nothing, and no object of the state's shows that it could.
resource "azurerm_lb" "guessed" {
  name                = "before"
  resource_group_name = "given"
  location            = "westeurope"
}`)
	giveAzureParents(run.cloud)
	run.cloud.Fail("failing")
	run.kill(3)

	const other = "99999999-9999-9999-9999-999999999999"
	run.cloud.PutAzure("/subscriptions/"+other+"/resourceGroups/given", "")
	requireTexts(t, run.failsElsewhere("ARM_SUBSCRIPTION_ID="+other), `The create had the subscription_id "`+fakecloud.Subscription+`"`)

	output := run.fails()
	requireTexts(t, output, "its provisioning state is Failed", "azurerm_lb.guessed may already exist", "belay recover -id="+givenGroup+"/providers/Microsoft.Network/privateDnsZones/")
	state := run.Read("terraform.tfstate")
	if strings.Count(state, `"tainted"`) != 1 || !strings.Contains(state, "extensions/failing") || strings.Contains(state, "terraform_data") {
		t.Errorf("want only the extension, as tainted, in:\n%s", state)
	}
}

func TestRecoveryStopsOnGoogle(t *testing.T) {
	t.Parallel()
	run := newCloudRun(t, "google", `
resource "google_sql_database_instance" "mysql" {
  name             = "after"
  database_version = "MYSQL_8_4"
  settings { tier = "db-f1-micro" }
}

resource "google_compute_router" "regional" {
  name    = "after"
  network = "given"
}

resource "google_service_account_key" "lost" { service_account_id = "after@`+fakecloud.Project+`.iam.gserviceaccount.com" }
`)
	run.kill(3)
	requireTexts(t, run.failsElsewhere("GOOGLE_REGION=asia-east1"), `The create had the region "europe-west1"`)

	id := "projects/" + fakecloud.Project + "/instances/after"
	output := run.fails()
	requireTexts(t, output, "google_compute_router.regional: Import complete", "gcloud iam service-accounts keys list --iam-account=after@",
		"gcloud sql users delete root --host=% --instance=after --project="+fakecloud.Project, "belay recover -id="+id)
	run.Belay("recover", "-id="+id, "google_sql_database_instance.mysql")
	requireTexts(t, run.Belay("state", "show", "google_sql_database_instance.mysql"), "192.0.2.3")
}
