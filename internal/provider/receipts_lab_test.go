package provider_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"belay/internal/provider"
	"belay/internal/provider/redact"
	"belay/internal/testing/lab"
)

// account is the AWS provider on an emulator.
type account struct {
	*rig
	secrets *redact.Set

	mu sync.Mutex
	// objects has the last object that was made of each type, for arguments to refer to.
	objects values
}

func openAccount(t testing.TB, env []string, adjust func(*provider.CatalogOptions)) *account {
	address, options := fromLab(t, "aws")
	options.Env, options.Secrets = append(options.Env, env...), redact.New(redact.Messages)
	adjust(&options)
	return &account{rig: startWith(t, address, options, values{"max_retries": cty.NumberIntVal(2)}), secrets: options.Secrets, objects: values{}}
}

// request plans a create. Its arguments are an object's attributes in HCL, with "aws_" left off the names of types.
func (a *account) request(typeName, arguments string) provider.ApplyRequest {
	a.t.Helper()
	expression, diags := hclsyntax.ParseExpression([]byte("{"+arguments+"}"), typeName, hcl.InitialPos)
	if diags.HasErrors() {
		a.t.Fatal(diags)
	}
	a.mu.Lock()
	value, diags := expression.Value(&hcl.EvalContext{Variables: a.objects})
	a.mu.Unlock()
	if diags.HasErrors() {
		a.t.Fatal(diags)
	}
	return a.change("aws_"+typeName, provider.Object{}, value.AsValueMap())
}

// made is an object with the receipts of its create.
type made struct {
	cty.Value
	receipts []provider.Receipt
}

// create makes objects all at once.
func (a *account) create(requests ...provider.ApplyRequest) []made {
	results := make([]made, len(requests))
	var running sync.WaitGroup
	for i, request := range requests {
		request.Receipts = func(r provider.Receipt) { results[i].receipts = append(results[i].receipts, r) }
		running.Go(func() {
			applied, diags, err := a.Apply(a.t.Context(), request)
			if err != nil || diags.HasErrors() {
				a.t.Errorf("%s: %v; %v", request.Type, err, diags)
			}
			results[i].Value = applied.Value
			a.mu.Lock()
			defer a.mu.Unlock()
			a.objects[strings.TrimPrefix(request.Type, "aws_")] = applied.Value
		})
	}
	running.Wait()
	if slices.ContainsFunc(results, made.IsNull) {
		a.t.FailNow()
	}
	return results
}

func (m made) text(attribute string) string { return m.GetAttr(attribute).AsString() }

// first is the first successful request's receipt.
func (m made) first() provider.Receipt {
	if i := slices.IndexFunc(m.receipts, func(r provider.Receipt) bool { return r.Answered }); i >= 0 {
		return m.receipts[i]
	}
	return provider.Receipt{}
}

// sample is a create, and the attributes that its receipt must have as its chosen name and first issued value.
type sample struct{ typeName, arguments, chosen, issued string }

const trustPolicy = `"{\"Version\":\"2012-10-17\",\"Statement\":[{\"Effect\":\"Allow\",\"Action\":\"sts:AssumeRole\",\"Principal\":{\"Service\":\"ec2.amazonaws.com\"}}]}"`

// samples come in waves, each of which may refer to those before.
var samples = [][]sample{{
	// EC2 and query.
	{"vpc", `cidr_block = "10.0.0.0/16"`, "", "id"},
	{"eip", ``, "", "id"},
	{"internet_gateway", ``, "", "id"},
	{"vpc_dhcp_options", `domain_name = "example.test"`, "", "id"},
	{"launch_template", `name_prefix = "web-"`, "name", "id"},
	{"key_pair", `public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl"`, "key_name", "key_pair_id"},
	{"iam_role", `assume_role_policy = ` + trustPolicy, "name", "arn"},
	{"iam_user", `name = "robot"`, "", "unique_id"},
	{"sns_topic", `name_prefix = "news"`, "name", "arn"},
	{"db_parameter_group", `family = "mysql8.0"`, "name", "arn"},
	// JSON.
	{"kms_key", ``, "", "id"},
	{"secretsmanager_secret", `name_prefix = "db-"`, "name", "arn"},
	{"cognito_user_pool", `name = "people"`, "", "id"},
	{"cloudwatch_log_group", ``, "name", ""},
	{"cloudwatch_event_rule", `schedule_expression = "rate(5 minutes)"`, "name", "arn"},
	{"ecr_repository", `name = "images"`, "", "arn"},
	{"ecs_task_definition", `family = "web", container_definitions = "[{\"name\":\"web\",\"image\":\"web\",\"memory\":10}]"`, "", "arn"},
	{"acm_certificate", `domain_name = "example.test", validation_method = "EMAIL"`, "", "arn"},
	{"sfn_activity", `name = "work"`, "", "id"},
	{"athena_named_query", `name = "all", database = "logs", query = "select 1"`, "", "id"},
	{"wafv2_ip_set", `scope = "REGIONAL", ip_address_version = "IPV4"`, "name", "id"},
	{"cognito_identity_pool", `identity_pool_name = "guests"`, "", "id"},
	// REST with JSON.
	{"api_gateway_rest_api", `name = "shop"`, "", "id"},
	{"api_gateway_api_key", `name = "partner"`, "", "id"},
	{"api_gateway_usage_plan", `name = "basic"`, "", "id"},
	{"apigatewayv2_api", `name = "shop", protocol_type = "HTTP"`, "", "id"},
	{"efs_file_system", ``, "", "id"},
	{"appconfig_application", `name = "shop"`, "", "id"},
	{"scheduler_schedule_group", ``, "name", "arn"},
	{"backup_vault", `name = "vault"`, "", "arn"},
	// REST with XML.
	{"s3_bucket", `bucket_prefix = "logs-"`, "bucket", ""},
	{"route53_zone", `name = "example.test"`, "", "id"},
	{"route53_delegation_set", ``, "", "id"},
	{"route53_health_check", `type = "HTTP", fqdn = "example.test", port = 80`, "", "id"},
	{"cloudfront_origin_access_control", `name = "site", origin_access_control_origin_type = "s3", signing_behavior = "always", signing_protocol = "sigv4"`, "", "id"},
	{"s3_bucket", `tags = {Name = "terraform-web"}`, "bucket", ""},
	{"cloudfront_public_key", `encoded_key = "key"`, "name", "id"},
}, {
	{"subnet", `vpc_id = vpc.id, cidr_block = "10.0.1.0/24"`, "", "id"},
	{"security_group", `vpc_id = vpc.id`, "name", "id"},
	{"route_table", `vpc_id = vpc.id`, "", "id"},
	{"iam_access_key", `user = iam_user.name`, "", ""},
	{"iam_role_policy", `role = iam_role.name, policy = "{\"Version\":\"2012-10-17\",\"Statement\":[{\"Effect\":\"Allow\",\"Action\":\"s3:*\",\"Resource\":\"*\"}]}"`, "name", ""},
	{"cognito_user_pool_client", `name = "app", user_pool_id = cognito_user_pool.id, generate_secret = true`, "", "id"},
	{"api_gateway_resource", `rest_api_id = api_gateway_rest_api.id, parent_id = api_gateway_rest_api.root_resource_id, path_part = "cart"`, "", "id"},
	{"api_gateway_request_validator", `rest_api_id = api_gateway_rest_api.id, name = "strict"`, "", "id"},
	{"apigatewayv2_route", `api_id = apigatewayv2_api.id, route_key = "$default"`, "", "id"},
	{"apigatewayv2_integration", `api_id = apigatewayv2_api.id, integration_type = "MOCK"`, "", "id"},
	{"efs_access_point", `file_system_id = efs_file_system.id`, "", "id"},
	{"s3_object", `bucket = s3_bucket.id, key = "a.json", content = "{\"ObjectId\":\"content\"}"`, "", ""},
	{"s3_bucket_public_access_block", `bucket = s3_bucket.id`, "", ""},
	{"s3_bucket_ownership_controls", `bucket = s3_bucket.id, rule = [{object_ownership = "ObjectWriter"}]`, "", ""},
	{"s3_bucket_cors_configuration", `bucket = s3_bucket.id, cors_rule = [{allowed_methods = ["GET"], allowed_origins = ["*"]}]`, "", ""},
	{"s3_bucket_accelerate_configuration", `bucket = s3_bucket.id, status = "Enabled"`, "", ""},
	{"cloudfront_key_group", `name = "signers", items = [cloudfront_public_key.id]`, "", "id"},
}, {
	{"vpc_security_group_egress_rule", `security_group_id = security_group.id, ip_protocol = "-1", cidr_ipv4 = "10.0.0.0/8"`, "", "id"},
	{"network_interface", `subnet_id = subnet.id`, "", "id"},
	{"route_table_association", `subnet_id = subnet.id, route_table_id = route_table.id`, "", "id"},
}}

func TestReceiptsOfTheAWSProvider(t *testing.T) {
	t.Parallel()
	moto := lab.StartMoto(t)
	// Whatever the provider might write by itself would be here.
	files := t.TempDir()
	env := slices.Concat(moto.Env, []string{"HOME=" + files, "TMPDIR=" + files, "TF_LOG_PATH=" + filepath.Join(files, "log")})
	var log strings.Builder
	a := openAccount(t, env, func(o *provider.CatalogOptions) { o.Log, o.LogLevel = &log, "INFO" })
	var all []made

	for _, wave := range samples {
		var requests []provider.ApplyRequest
		for _, s := range wave {
			requests = append(requests, a.request(s.typeName, s.arguments))
		}
		results := a.create(requests...)
		for i, s := range wave {
			s.check(t, results[i])
		}
		all = append(all, results...)
	}

	// Nothing but the log's order tells these apart.
	siblings := slices.Repeat([]sample{{"vpc", `cidr_block = "10.1.0.0/16"`, "", "id"}, {"security_group", `name_prefix = "twin-", vpc_id = vpc.id`, "name", "id"}}, 15)
	var requests []provider.ApplyRequest
	for _, s := range siblings {
		requests = append(requests, a.request(s.typeName, s.arguments))
	}
	for i, result := range a.create(requests...) {
		siblings[i].check(t, result)
	}

	// The cloud puts each of these names in an ARN.
	a.secrets.AddText("Covert")
	a.secrets.AddText("x9")
	all = append(all, a.create(
		a.request("sns_topic", `name_prefix = "Covert"`),
		a.request("sfn_activity", `name = "x9"`),
		a.request("secretsmanager_secret_version", `secret_id = secretsmanager_secret.id, secret_string_wo = "written-only", secret_string_wo_version = 1`),
	)...)
	a.catalog.Close()

	kept := log.String()
	for _, result := range all {
		encoded, err := json.Marshal(result.receipts)
		a.ok(nil, err)
		kept += string(encoded)
	}
	a.ok(nil, filepath.WalkDir(files, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			err = fmt.Errorf("the provider left %s", path)
		}
		return err
	}))
	for _, secret := range []string{
		"Covert", ":x9", "written-only", "HTTP Re", "Received request",
		a.objects["iam_access_key"].GetAttr("secret").AsString()[:4] + "*",
		a.objects["cognito_user_pool_client"].GetAttr("client_secret").AsString(),
		a.objects["api_gateway_api_key"].GetAttr("value").AsString(),
	} {
		if found := regexp.MustCompile(".{0,80}" + regexp.QuoteMeta(secret)).FindString(kept); found != "" {
			t.Errorf("kept: %s", found)
		}
	}
	if !strings.Contains(kept, `"@level":"info"`) {
		t.Error("the log lacks the level that was asked for")
	}
}

func TestAListingThatDropsAKeyIsTroubled(t *testing.T) {
	t.Parallel()
	moto := lab.StartMoto(t)
	target, err := url.Parse(moto.Endpoint)
	if err != nil {
		t.Fatal(err)
	}
	type fault struct {
		status int
		code   string
		times  int32
	}
	var current atomic.Pointer[fault]
	var described atomic.Int32
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f := current.Load()
		if f == nil || !strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".DescribeKey") || described.Add(1) > f.times {
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
			return
		}
		if f.status == 0 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(f.status)
		fmt.Fprintf(w, `{"__type":%q}`, f.code)
	}))
	t.Cleanup(front.Close)
	a := openAccount(t, append(moto.Env, "AWS_ENDPOINT_URL_KMS="+front.URL), func(*provider.CatalogOptions) {})
	a.create(a.request("kms_key", ""))
	const always = 1000
	for f, want := range map[fault]string{
		{}:                                     "1 listed, troubled: false",
		{400, "ThrottlingException", 1}:        "1 listed, troubled: false",
		{0, "", 1}:                             "1 listed, troubled: false",
		{400, "NotFoundException", always}:     "0 listed, troubled: false",
		{400, "ThrottlingException", always}:   "0 listed, troubled: true",
		{400, "AccessDeniedException", always}: "0 listed, troubled: true",
		{500, "KMSInternalException", always}:  "0 listed, troubled: true",
		{0, "", always}:                        "0 listed, troubled: true",
	} {
		current.Store(&f)
		described.Store(0)
		troubled := false
		listed, diags, err := a.List(t.Context(), provider.ListRequest{Type: "aws_kms_key", Limit: 10, WithValues: true, Troubled: func() { troubled = true }})
		a.ok(diags, err)
		if got := fmt.Sprintf("%d listed, troubled: %v", len(listed), troubled); got != want {
			t.Errorf("%+v: %s", f, got)
		}
	}
}

func (s sample) check(t *testing.T, m made) {
	t.Helper()
	first := m.first()
	var chosen, issued []string
	if s.chosen != "" {
		chosen = []string{m.text(s.chosen)}
		if len(m.receipts) < 2 || m.receipts[0].Answered || !slices.Equal(m.receipts[0].Chosen, chosen) {
			t.Errorf("%s: %s was not told before the reply: %+v", s.typeName, chosen, m.receipts)
		}
	}
	if s.issued != "" {
		issued = []string{m.text(s.issued)}
	}
	if !slices.Equal(first.Chosen, chosen) || !slices.Equal(first.Issued[:min(1, len(first.Issued))], issued) {
		t.Errorf("%s: want %s chosen and %s issued first: %+v", s.typeName, chosen, issued, m.receipts)
	}
}
