package receipt

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestOnlyWhatWasAskedForPasses(t *testing.T) {
	lines := map[string]string{
		"proto":  line(callReceived, attributes{"@level": "trace", "@module": "sdk.proto"}),
		"http":   line(requestSent, nil),
		"base":   line("credentials", attributes{"@module": "aws.aws-base"}),
		"huge":   line(strings.Repeat("m", 2*longestHead), nil),
		"info":   line("reading", attributes{"@level": "info"}),
		"server": line("plugin address", attributes{"@module": ""}),
		"plain":  "a plain line\n",
	}
	for _, tc := range []struct {
		wanted           Levels
		settings, passed string
	}{
		{Levels{}, "TF_LOG_SDK_PROTO=TRACE TF_LOG_PROVIDER_AWS=DEBUG", "plain"},
		{LevelsIn([]string{"TF_LOG_SDK_PROTO=INFO", "TF_LOG_PROVIDER_AWS=INFO"}), "TF_LOG_SDK_PROTO=TRACE TF_LOG_PROVIDER_AWS=DEBUG", "info server plain"},
		{LevelsIn([]string{"TF_LOG_SDK_PROTO=DEBUG", "TF_LOG_PROVIDER_AWS=DEBUG"}), "TF_LOG_SDK_PROTO=TRACE TF_LOG_PROVIDER_AWS=DEBUG", "http base huge info server plain"},
		{LevelsIn([]string{"TF_LOG_SDK_PROTO=TRACE", "TF_LOG_PROVIDER_AWS=TRACE"}), "TF_LOG_SDK_PROTO=TRACE", "proto http base huge info server plain"},
		{LevelsIn([]string{"TF_LOG_PROVIDER_AWS=TRACE", "TF_LOG_PROVIDER_AWS=off"}), "TF_LOG_SDK_PROTO=TRACE TF_LOG_PROVIDER_AWS=DEBUG", "proto server plain"},
	} {
		if got := strings.Join(tc.wanted.Settings(), " "); got != tc.settings {
			t.Errorf("%v: settings are %s", tc.wanted, got)
		}
		for name, text := range lines {
			p := newSilentProcess(t)
			p.tap.wanted = tc.wanted
			p.write(text)
			if !slices.Contains(strings.Fields(tc.passed), name) {
				text = ""
			}
			if p.passed.String() != text {
				t.Errorf("%v: of %s, passed %.80q", tc.wanted, name, p.passed.String())
			}
		}
	}
}

func TestACrashHoldsNoPartOfTheLog(t *testing.T) {
	p := newProcess(t)
	secret := line(replyReceived, attributes{"http.response.body": strings.Repeat("s3cr3t", 100_000), "tf_req_id": "a"})
	p.write("panic: oops\n" + secret + "goroutine " + secret + "1 [running]:\n")
	p.write(secret[:1000] + "\n" + secret[len(secret)-1000:] + "main.go:1\n" + secret[:1000])
	p.tap.Close()
	if got := p.passed.String(); got != "panic: oops\ngoroutine 1 [running]:\nmain.go:1\n" {
		t.Errorf("passed %.200q", got)
	}
}

func TestLongLinesGiveReceipts(t *testing.T) {
	for _, size := range []int{70 << 10, longestHead, longestHead + longestTail, 8 << 20} {
		// The cut falls in each place of an escape.
		for shift := range min(12, 1+(4<<20)/size) {
			p := newProcess(t)
			filler := strings.Repeat("x", shift) + strings.Repeat(`\\"<`, size/12)
			c := p.change("a", "aws_vpc").send("EC2/CreateVpc", filler).reply("EC2/CreateVpc", 200, "<R><vpcId>vpc-1</vpcId>"+filler)
			c.end().want(vpcReceipt("vpc-1"))
			if held := cap(p.tap.head) + cap(p.tap.tail); held > 3*longestHead || p.passed.Len() > 0 {
				t.Errorf("a line of %d bytes: %d are held, and %d passed", size, held, p.passed.Len())
			}
		}
	}
}

func FuzzLog(f *testing.F) {
	stamp := stampAt(time.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC), 1)
	f.Add("EC2/CreateVpc", "https://ec2.test/", "Action=CreateVpc&A.1.Name=a"+stamp, "<R><vpc><vpcId>vpc-1</vpcId><item/></vpc></R>", "")
	f.Add("SQS/CreateQueue", "/", `{"QueueName":"q`+stamp+`.fifo"}`, `{"QueueUrl":"https://q.test/q","a":[{"Arn":"arn:covert"},1,null]}`, "panic: x\n")
	f.Add("S3/CreateBucket", "https://b"+stamp+".s3.test/a%2Fb?c", "<C><Name>&amp;</Name></C>", `{"id":"cut[truncated...]`, `x{"@caller":"`)
	f.Add("X/Create", "", "", `{"id":"t-001"}`, line(callReceived, attributes{"tf_req_id": "a", "tf_rpc": applyRPC, "tf_resource_type": "aws_vpc"}))
	f.Add("X/Create", "", "", "", line(callServed, attributes{"tf_req_id": "l"})+line(replyReceived, attributes{"tf_req_id": "a", "http.status_code": 200}))
	f.Fuzz(func(t *testing.T, method, address, request, reply, noise string) {
		p := newProcess(t)
		c, listing := p.change("a", "aws_vpc"), p.list("l", "aws_vpc")
		c.sendTo(method, address, request).reply(method, 200, reply)
		listing.sendTo(method, address, request).reply(method, 400, reply)
		if p.passed.Len() > 0 {
			t.Errorf("passed %q", p.passed.String())
		}
		for _, r := range c.receipts {
			if len(r.Chosen)+len(r.Issued) == 0 || len(r.Chosen) > mostValues || len(r.Issued) > mostValues || !r.Answered && len(r.Issued) > 0 {
				t.Errorf("receipt: %+v", r)
			}
			for _, value := range slices.Concat(r.Chosen, r.Issued) {
				if value == "" || len(value) > LongestValue || strings.ContainsAny(value, " \n?*\"") || strings.Contains(value, "covert") {
					t.Errorf("value: %q", value)
				}
			}
			if slices.ContainsFunc(r.Issued, func(value string) bool { return strings.Contains(fmt.Sprintln(address, request), value) }) {
				t.Errorf("the request had one of %q", r.Issued)
			}
		}
		p.write(noise + "\n")
		splice([]byte(noise), append(make([]byte, longestTail), noise...))
		c.end()
		listing.end()
		p.tap.Close()
	})
}
