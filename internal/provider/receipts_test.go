package provider

import (
	"testing"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/provider/redact"
	"belay/internal/schema"
)

func TestSecretsThatAReceiptMayNotHold(t *testing.T) {
	block := &schema.Block{Attributes: map[string]*schema.Attribute{
		"name":     {Type: cty.String, Optional: true},
		"marked":   {Type: cty.List(cty.String), Optional: true},
		"password": {Type: cty.String, Optional: true, Sensitive: true},
		"token_wo": {Type: cty.String, Optional: true, WriteOnly: true},
	}}
	config := cty.ObjectVal(map[string]cty.Value{
		"name": cty.StringVal("public"), "marked": cty.ListVal([]cty.Value{cty.StringVal("MyDb"), cty.StringVal("x9")}),
		"password": cty.StringVal("hunter"), "token_wo": cty.StringVal("written"),
	})
	run := redact.New(redact.Messages)
	for _, secret := range []string{"MyDb", "x9", "another-block's"} {
		run.AddText(secret)
	}
	x := &exchange{client: &client{connection: &connection{secrets: run}}, resource: &schema.Resource{Block: block}}
	secret := x.secretTest(stringsIn(config), config, cty.NilVal)
	for value, want := range map[string]bool{
		"arn:db:public": false, "id-0x91": false,
		"arn:db:mydb1": true, "arn:thing/x9": true, "1hunter2": true, "arn:WRITTEN": true, "arn:another-block's": true,
	} {
		if secret(value) != want {
			t.Errorf("%s: secret is %v", value, !want)
		}
	}
}
