package sweep

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func ec2(body string) call { return queryCall("ec2", region, body) }

func rest(service, method, uri, body string) call {
	c := signed(service, region, "application/json", body)
	c.method, c.uri = method, uri
	return c
}

func TestClassify(t *testing.T) {
	cbor := rest("monitoring", http.MethodPost, "/service/Granite/operation/DescribeAlarms", "")
	cbor.header.Set("Smithy-Protocol", "rpc-v2-cbor")
	for _, row := range []struct {
		call    call
		name    string
		changes bool
	}{
		{ec2("Action=RunInstances"), "ec2:RunInstances", true},
		{ec2("Action=DescribeVpcs"), "ec2:DescribeVpcs", false},
		{jsonCall("kms", region, "TrentService.CreateKey", "{}"), "kms:CreateKey", true},
		{jsonCall("ecr", region, "Registry.BatchGetImage", "{}"), "ecr:BatchGetImage", false},
		{rest("s3", http.MethodPut, "/b?tagging=", "<Tagging/>"), "s3:PUT /b?tagging", true},
		{rest("s3", http.MethodHead, "/b", ""), "s3:HEAD /b", false},
		{rest("efs", http.MethodDelete, "/systems/fs-0123abcd", ""), "efs:DELETE /systems/ID", true},
		{cbor, "monitoring:DescribeAlarms", false},
	} {
		if row.call.name() != row.name || row.call.changes() != row.changes {
			t.Errorf("got %s, changes=%t; want %s, %t", row.call.name(), row.call.changes(), row.name, row.changes)
		}
	}
}

func TestCutsSurviveOrderAndChance(t *testing.T) {
	first := []call{
		ec2("Action=CreateSubnet&Cidr=10.0.1.0/24&VpcId=vpc-11111111&ClientToken=x&Tag.1.Key=a&Tag.1.Value=1&Tag.2.Key=b&Tag.2.Value=2"),
		ec2("Action=CreateSubnet&Cidr=10.0.2.0/24&VpcId=vpc-11111111"),
		jsonCall("ssm", region, "SSM.PutParameter", `{"Value":"chance"}`),
	}
	second := []call{
		jsonCall("ssm", region, "SSM.PutParameter", `{"Value":"luck"}`),
		ec2("Action=CreateSubnet&Cidr=10.0.2.0/24&VpcId=vpc-22222222"),
		ec2("Action=CreateSubnet&Cidr=10.0.1.0/24&VpcId=vpc-22222222&ClientToken=y&Tag.2.Key=a&Tag.2.Value=1&Tag.1.Key=b&Tag.1.Value=2"),
	}
	cuts := cutsOf(first, second, false)
	if diff := cmp.Diff(cuts, cutsOf(second, first, false)); diff != "" || len(cuts) != 9 {
		t.Fatalf("%d cuts; by the other run:\n%s", len(cuts), diff)
	}
	for _, cut := range cuts {
		if matched := slices.DeleteFunc(slices.Clone(second), func(c call) bool { return !cut.matches(c) }); len(matched) != 1 || cut.Nth != 1 {
			t.Errorf("%v matches %d calls", cut, len(matched))
		}
	}
	if got := (Choice{Calls: regexp.MustCompile("Subnet"), Moments: []Moment{Lost}}).pick(cuts); len(got) != 2 || got[0].Moment != Lost {
		t.Errorf("picked %v", got)
	}
	sample := Choice{Sample: 4, Seed: 7}
	if got := sample.pick(cuts); len(got) != 4 || !slices.Equal(got, sample.pick(cuts)) {
		t.Errorf("the sample %v is of the wrong size, or not repeatable", got)
	}
}

func TestLookalikesAreNeverTwins(t *testing.T) {
	for _, row := range []struct {
		call call
		want []string
	}{
		{ec2("Action=RunInstances&InstanceType=t3.micro&KeyName=k&Tag.1.Value=v&ClientToken=x"), []string{
			"Action=RunInstances&InstanceType=t3.micro&KeyName=k",
			"Action=RunInstances&InstanceType=m5.4xlarge&KeyName=k",
			"Action=RunInstances&InstanceType=t3.micro&KeyName=k&Tag.1.Value=theirs",
		}},
		{jsonCall("logs", region, "Logs.CreateLogGroup", `{"logGroupName":"a","tags":{"k":"v"}}`), []string{
			`{"logGroupName":"a-theirs0","tags":{"k":"v"}}`, `{"logGroupName":"a-theirs1"}`,
		}},
		{ec2("Action=CreateInternetGateway&ClientToken=x"), nil},
		{ec2("Action=CreateTags&Tag.1.Value=v"), nil},
		{ec2("Action=ModifyVolume&Size=8"), nil},
	} {
		var got []string
		for _, c := range lookalikes(row.call) {
			got = append(got, string(c.body))
		}
		if diff := cmp.Diff(row.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", row.call.body, diff)
		}
	}
}

func model(kind, id string, facts ...string) object {
	return object{Kind: kind, ID: id, Model: true, Facts: append(facts, "id="+id)}
}

// pair is two instances, and a parameter for each. The digit stands for all that differs by chance.
func pair(digit string) account {
	a, b := "i-a"+strings.Repeat(digit, 7), "i-b"+strings.Repeat(digit, 7)
	return account{
		"a":  model("instance", a, "data=0", "image=ami-12345678", "made=2020-01-01T00:00:0"+digit, "ip=10.0.0."+digit, "etag="+digit),
		"b":  model("instance", b, "data=1"),
		"pa": model("parameter", "0", "value="+a),
		"pb": model("parameter", "1", "value="+b),
	}
}

func TestJudge(t *testing.T) {
	want := newReference(pair("1"), pair("2"))
	if diff := cmp.Diff(map[string]bool{"instance etag": true}, want.noise); diff != "" {
		t.Fatalf("noise (-want +got):\n%s", diff)
	}
	gain := func(key, fact string) func(account) {
		return func(a account) {
			o := a[key]
			o.Facts = append(slices.Clone(o.Facts), fact)
			a[key] = o
		}
	}
	withStranger := func() account {
		a := pair("3")
		a["theirs"] = model("instance", "i-cccccccc", "data=9")
		gain("b", "peer=i-cccccccc")(a)
		return a
	}
	hold := outcome{code: 1, output: "Error: In doubt\n\n  belay recover -id=ID a.b\n"}
	for name, row := range map[string]struct {
		edit func(account)
		last outcome
		want Verdict
	}{
		"other IDs and times": {func(account) {}, outcome{}, Finished},
		"the bot's tag":       {gain("a", "tags/"+botTag+"=seen"), outcome{}, Finished},
		"an extra rule":       {gain("a", "egress[]=0.0.0.0/0"), outcome{}, Different},
		"an extra part":       {func(a account) { a["r"] = object{Kind: "rule", Model: true, Part: true, Facts: []string{"port=1"}} }, outcome{}, Different},
		"a missing object":    {func(a account) { delete(a, "pb") }, outcome{}, Different},
		"another image":       {func(a account) { a["a"].Facts[1] = "image=ami-87654321" }, outcome{}, Different},
		"swapped siblings": {func(a account) {
			a["pa"].Facts[0], a["pb"].Facts[0] = a["pb"].Facts[0], a["pa"].Facts[0]
		}, outcome{}, Different},
		"a duplicate, though held": {func(a account) { a["c"] = model("instance", "i-dddddddd") }, hold, Duplicated},
		"theirs changed":           {gain("theirs", "size=small"), hold, StrangerChanged},
		"theirs deleted":           {func(a account) { delete(a, "theirs") }, outcome{}, StrangerChanged},
		"theirs rebooted":          {func(account) {}, outcome{accepted: []call{ec2("Action=RebootInstances&Id=i-cccccccc")}}, StrangerChanged},
		"a hold":                   {func(a account) { delete(a, "pb") }, hold, Held},
		"no command":               {func(account) {}, outcome{code: 1, output: "Error: no"}, Failed},
	} {
		others := newStrangers()
		others.note(pair("3"), withStranger())
		now := withStranger()
		row.edit(now)
		if got, evidence := judge(want, others, now, row.last); got != row.want {
			t.Errorf("%s: got %s %q, want %s", name, got, evidence, row.want)
		}
	}
}
