package recovery

import (
	"maps"
	"strings"
	"testing"
)

const (
	aGroup   = "/subscriptions/s/resourceGroups/g"
	aMachine = aGroup + "/providers/Microsoft.Compute/virtualMachines/m"
)

var machineParts = []string{"subscription_id", "resource_group_name", "virtual_machine_name"}

func TestPartsOfID(t *testing.T) {
	whole := map[string]string{"subscription_id": "s", "resource_group_name": "g", "virtual_machine_name": "m"}
	for id, want := range map[string]map[string]string{
		aMachine:                        whole,
		strings.ToLower(aMachine):       whole,
		aGroup:                          nil,
		aMachine + "/extensions/e":      nil,
		aMachine + "/virtualMachines/n": nil,
		aGroup + "/providers/Microsoft.Compute/disks/m":         nil,
		aGroup + "/providers/Microsoft.Compute/virtualMachines": nil,
		"m": nil,
	} {
		if got := partsOfID(id, machineParts); !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", id, got, want)
		}
	}
}

func FuzzPartsOfID(f *testing.F) {
	f.Add(aMachine)
	f.Fuzz(func(t *testing.T, id string) {
		parts := partsOfID(id, machineParts)
		for _, name := range machineParts[1:] {
			if parts != nil && (parts[name] == "" || !strings.Contains(id+"/", "/"+parts[name]+"/")) {
				t.Errorf("%s is %q", name, parts[name])
			}
		}
	})
}
