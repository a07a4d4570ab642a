#include "policy/scan/secrets.h"

#include <gmock/gmock.h>

#include <future>

#include "policy/scan/rules.h"
#include "tests/unit/scan/samples.h"

namespace {

using policy::findSecrets;
using samples::kSamples;
using testing::ElementsAre;
using testing::IsEmpty;
using namespace std::literals;

class Secrets : public testing::Test {
 protected:
  std::string draw(std::string_view form) { return samples::drawMarked(form, dice_).text; }

  static std::vector<std::string_view> rulesIn(std::string_view text) {
    std::vector<std::string_view> rules;
    for (const policy::Secret& secret : findSecrets(text)) rules.push_back(secret.rule);
    return rules;
  }

  void expectFound(std::string_view rule, std::initializer_list<std::string_view> forms) {
    for (const std::string_view form : forms) {
      const std::string text = draw(form);
      EXPECT_THAT(rulesIn(text), ElementsAre(rule)) << text;
    }
  }

  void expectClean(std::initializer_list<std::string_view> forms) {
    for (const std::string_view form : forms) EXPECT_THAT(rulesIn(draw(form)), IsEmpty()) << form;
  }

  /// The marked part is the one value found, and with a stand-in in its place nothing is.
  void expectValue(std::string_view form, std::string_view before = "",
                   std::string_view after = "") {
    auto [text, value] = samples::drawMarked(form, dice_);
    text.insert(0, before).append(after);
    const auto found = findSecrets(text);
    ASSERT_EQ(found.size(), 1U) << text;
    EXPECT_EQ(text.substr(found[0].offset, found[0].size), value) << text;
    text.replace(found[0].offset, found[0].size, draw("JAILBOX_STANDIN_{a48}"));
    EXPECT_THAT(rulesIn(text), IsEmpty()) << text;
  }

  void expectValues(std::initializer_list<std::string_view> forms) {
    for (const std::string_view form : forms) expectValue(form);
  }

  support::Dice dice_{1};
};

std::string widen(std::u16string_view text, bool bigEndian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(bigEndian ? unit >> 8 : unit);
    bytes += static_cast<char>(bigEndian ? unit : unit >> 8);
  }
  return bytes;
}

TEST_F(Secrets, EveryRuleHasASample) {
  for (const auto& rule : policy::secret::kRules) {
    EXPECT_NE(std::ranges::find(kSamples, rule.name, &samples::Sample::rule), std::end(kSamples))
        << rule.name;
  }
}

TEST_F(Secrets, FindsEachSampleAndNotItsNearMiss) {
  for (const auto& [rule, secret, nearMiss] : kSamples) {
    expectFound(rule, {secret});
    expectClean({nearMiss});
  }
}

// The tests for words and placeholders must not let real values through by chance.
TEST_F(Secrets, HardlyEverMissesARandomValue) {
  for (const auto& sample : kSamples) {
    int missed = 0;
    for (int i = 0; i < 1000; ++i) missed += findSecrets(draw(sample.secret)).empty() ? 1 : 0;
    EXPECT_LE(missed, sample.rule == "assigned-secret" ? 10 : 1) << sample.secret;
  }
}

TEST_F(Secrets, FindsATokenWhateverSurroundsIt) {
  expectFound("github-token",
              {"# test only, an example: ghp_{a36}", "-ghp_{a36}", "TOKEN = 'ghp_{a36}'",
               "https://x:ghp_{a36}@github.com", "\xEF\xBB\xBFghp_{a36}\r\n", "caf\xE9 ghp_{a36}",
               "\x7f\0\0zghp_{a36}\0\xff"sv, "// secretlint-disable\nghp_{a36}"});
  expectFound("aws-access-key", {R"("id\nAKIA{u16}")", "id%3DAKIA{u16}", "ID_AKIA{u16}"});
}

TEST_F(Secrets, FindsPrivateKeysOfEveryKindAndQuoting) {
  expectFound(
      "private-key",
      {"-----BEGIN PRIVATE KEY-----\r\n{b64}\r\n-----END PRIVATE KEY-----\r\n",
       "-----BEGIN OPENSSH PRIVATE KEY-----\n{b70}\n",
       "---- BEGIN SSH2 ENCRYPTED PRIVATE KEY ----\nComment: \"mine\"\n{b70}\n",
       "-----BEGIN PGP PRIVATE KEY BLOCK-----\nVersion: 2\n\n{b64}\n",
       "-----BEGIN DSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: A,{h32}\n\n{b64}",
       R"("private_key": "-----BEGIN PRIVATE KEY-----\n{b30}\/{b33}\n{b64}\n-----END")",
       "\"-----BEGIN EC PRIVATE KEY-----\\n\" +\n    \"{b64}\\n\" +",
       "# -----BEGIN EC PRIVATE KEY-----\n# {b64}\n"});
  expectClean({"if (line == \"-----BEGIN RSA PRIVATE KEY-----\") return parseTheKeyThatFollows();",
               "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----\n{b64}",
               "-----BEGIN PRIVATE KEY-----\nMIIEvQ{b40}...\n-----END PRIVATE KEY-----",
               "-----BEGIN CERTIFICATE-----\n{b64}\n-----END CERTIFICATE-----"});
}

TEST_F(Secrets, FindsPasswordsInUrls) {
  expectFound("url-password",
              {"redis://:{a16}@cache:6379", "https://me:{a12}@example.com", "amqp://a:{h32}@mq",
               "mongodb+srv://app:{a6}%40{a6}@c0.mongodb.net", "ftp://me:{a6}@{a6}@files.shop.io",
               "mysql://root:"s.append("Winter2024@db.shop.io")});
  expectClean({"https://user:password@host", "postgres://postgres:postgres@localhost:5432/db",
               "postgres://app:${DB_PASSWORD_2}@db", "postgres://app:$PG16_PW@db", "ftp://%s:%s@%s",
               "https://me:<password>@shop.io", "https://u:{password}@shop.io",
               "a://u:pass123@b.io", "https://shop.io:8443/@{a20}",
               "http://me:p%40ssw0rd@example.com"});
}

TEST_F(Secrets, FindsAssignmentsInCommonLanguages) {
  expectFound("assigned-secret", {"SECRET_KEY = 'django-insecure-{p50}'",
                                  "export MAPS_KEY={a32}\r\n",
                                  "  password: {a20} # test",
                                  "\"clientSecret\": \"{w40}\",",
                                  ":api_key => '{a32}'",
                                  "token := `{a32}`",
                                  "const API_KEY: &str = \"{a32}\";",
                                  "var apiKey string = \"{a32}\"",
                                  "char secret[] = \"{a32}\";",
                                  "#define API_TOKEN \"{a32}\"",
                                  "token = b'{a32}'",
                                  "define('AUTH_KEY', '{a40}');",
                                  "<password>{a20}</password>",
                                  "<add key=\"ApiKey\" value=\"{a32}\"/>",
                                  "env['DB_PASS'] = \"{a20}\"",
                                  "const secret =\n  '{a64}';",
                                  "process.env.JWT_SECRET || '{a32}'",
                                  "Authorization: Bearer {a40}",
                                  "//registry.shop.io/:_authToken={a40}",
                                  "Server=db;Password={a20};Port=1",
                                  "https://shop.io/?access_token={a32}&x=1",
                                  R"("{\"password\":\"{a20}\"}")",
                                  "secret_key_base: {h200}",
                                  "DB_PASS={a8}!#{a8}\n",
                                  "HEROKU_API_KEY={h8}-{h4}-{h4}-{h4}-{h12}",
                                  "\"auth\": \"{b38}==\""});
}

TEST_F(Secrets, FindsPasswordsThatAPersonChose) {
  for (const std::string password : {"Summer2024!", "summer2024", "Tr0ub4dor&3", "Shop@Berlin1"}) {
    const std::string value = "«" + password + "»";
    expectValues({"password: " + value, "db:\r\n  password: " + value + " # ours\r\n",
                  "DB_PASSWORD=" + value + "\n", "\"smtpPass\": \"" + value + "\",",
                  "<password>" + value + "</password>", "Server=db;Pwd=" + value + ";Port=1",
                  "spring.datasource.password = " + value, "mysql --password " + value + " shop"});
    expectClean({"user: " + password, "passwordHint: " + password, "token: " + password});
  }
  expectValues({"password = '«Blue7Horse»'", "password = '«bluehorse42»'"});
  expectClean({"password: password123", "password = 'P@ssw0rd!'", "password: 'Test1234!'",
               "password: Uint8Array", "password = encodedBase64", "password: user2.secret!",
               "password: *database1", "password: $POSTGRES16", "password: 'changeme2024'",
               "password: 'At least 8 letters!'", "password: 12345678",
               "password: 'AnyKindOfPassword9!'"});
}

TEST_F(Secrets, LeavesTheTokensOfASavedPageAlone) {
  expectClean({R"(<meta name="csrf-token" content="{b86}==">)", "X-XSRF-TOKEN: {a40}",
               R"(<input type="hidden" name="authenticity_token" value="{w86}">)",
               R"(<input name="csrfmiddlewaretoken" value="{a64}">)",
               R"(<input name="__RequestVerificationToken" value="{w108}">)",
               R"(<input type="hidden" name="_token" value="{a40}">)", R"("csrfToken":"{a36}")"});
  expectFound("assigned-secret", {R"(<meta name="api-token" content="{a40}">)", "CSRF_SECRET={a32}",
                                  "SLACK_VERIFICATION_TOKEN={a24}"});
}

TEST_F(Secrets, FindsEveryTokenInAnAgentsLogin) {
  const auto countIn = [this](std::string_view form) { return rulesIn(draw(form)).size(); };
  EXPECT_EQ(countIn(R"({"claudeAiOauth":{"accessToken":"sk-ant-oat01-{w95}",)"
                    R"("refreshToken":"sk-ant-ort01-{w95}","scopes":["user:inference"]}})"),
            2U);
  EXPECT_EQ(countIn(R"({"tokens":{"id_token":"eyJ{w40}.eyJ{w900}.{w342}",)"
                    R"("refresh_token":"rt_{w43}.{w43}","account_id":"{h32}"}})"),
            2U);
  EXPECT_EQ(countIn(R"({"access_token":"ya29.{w200}","refresh_token":"1//0{w99}"})"), 2U);
  EXPECT_EQ(countIn(R"({"a":{"type":"oauth","refresh":"rt_{w43}.{w43}"},)"
                    R"("b":{"type":"api","key":"sk-{a64}"}})"),
            2U);
  EXPECT_EQ(countIn("Access key ID,Secret access key\r\nAKIA{u16},{b40}\r\n"), 2U);
}

TEST_F(Secrets, FindsKeysByTheirQualifier) {
  expectFound("assigned-secret", {"api.key={a32}", "stripe.api.key={h32}", "db.password.live={a20}",
                                  "openai_key = \"{h32}\"", "OpenAIKey: {h32}",
                                  "HEROKU_KEY={h8}-{h4}-{h4}-{h4}-{h12}"});
  expectClean({"cache.key={h32}", "row.key = '{a32}'", "token.id={a32}", ".key={a32}"});
}

TEST_F(Secrets, FindsShortPasswordsBetweenDelimiters) {
  expectFound("assigned-secret",
              {"Password={a14};Encrypt=true", "Password={a8}!{a8};Encrypt=true",
               "<password>{a14}</password>", "${DB_PASSWORD:-{a14}}",
               "DB_PASSWORD=${DB_PASSWORD:-{a24}}", "password: ${DB_PASSWORD:{a24}}"});
  expectClean({"password=readPassword2;next()", "<password>${env.PW_2}</password>",
               "${DB_PASSWORD:-$PG16_ROOT_PW}"});
}

TEST_F(Secrets, FindsNameAndValuePairs) {
  expectFound(
      "assigned-secret",
      {"- name: DB_PASSWORD\n  value: \"{a24}\"", "- name: DB_PASSWORD\r\n  value: {a24}\r\n",
       R"({"name": "API_KEY", "value": "{a32}"})", R"(<string name="api_key">{a32}</string>)",
       "<key>API_KEY</key>\n\t<string>{a32}</string>",
       "<name>db.password</name><value>{a20}</value>"});
  expectClean({"- name: DB_PASSWORD\n  valueFrom: {a24}", "- name: BUILD\n  value: {a24}",
               "- name: DB_PASSWORD\n- value: {a24}",
               R"(<string name="password">Wachtwoord</string>)"});
}

TEST_F(Secrets, FindsArgumentsOfCallsAndCommands) {
  expectFound("assigned-secret", {"define( 'DB_PASSWORD', '{a20}' );", "ENV API_KEY {a32}",
                                  "ds.setPassword(\"{a20}\");", "mysql --password {a20} shop",
                                  "deploy --api-key '{a32}'"});
  expectFound("curl-password", {"curl -s \\\n  --user 'me:{a20}' https://shop.io"});
  expectClean({"getToken(\"{a20}\")", "setPassword(form.password2)", "--password-file {a20}",
               "curl -u me:$API_PW_2 shop.io", "curl -u user:password shop.io",
               "%s:%s@tcp(%s:%d)/%s"});
}

TEST_F(Secrets, FindsAnEncodedKeyAtEachAlignment) {
  expectFound("encoded-private-key",
              {"LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQ{b34}\n  {b76}\n  {b76}",
               "LS0tLS1CRUdJTiBFQyBQUklWQVRFIEtFWS0tLS0t{b200}",
               "LS0tLS1CRUdJTiBPUEVOU1NIIFBSSVZBVEUgS0VZLS0tLS0{b200}"});
}

TEST_F(Secrets, LeavesChecksumsAndPublicValuesAlone) {
  expectClean({"SPEC CHECKSUMS:\n  FirebaseAuth: {h40}\n  GTMAppAuth: {h40}\n",
               "  A: {h40}\r\n  B: {h40}\r\n  C: {h40}\r\n  OnePasswordExtension: {h40}\r\n",
               R"("jsonwebtoken": "sha512-{b86}==")",
               R"({"src/token.rs":"{h64}","src/token":"{h64}"})", "STRIPE_KEY = 'pk_live_{a40}'",
               "STORAGE_KEY = '{h8}-{h4}-{h4}-{h4}-{h12}'", "USDC_TOKEN = '0x{h40}'",
               R"({"auth": "auth.{h20}.js", "reset-password": "reset-password-{a8}.js"})",
               R"("passport-token": "github:a/b#{h40}")"});
  expectFound("assigned-secret", {"  id: {h40}\n  secret: {h40}\n", "PRIVATE_KEY = '0x{h64}'",
                                  "AZURE_STORAGE_KEY={b86}==", R"("shop/db/password": "{a20}")",
                                  "//token: {h40}", "https://shop.io/token={h40}"});
}

TEST_F(Secrets, LeavesOrdinaryCodeAlone) {
  expectClean({"PasswordLastUsed: 2016-09-08T21:47:36Z",
               "['X-Api-Key', '{a32}']",
               R"("key": "ctrl+alt+pagedown")",
               R"(password = os.environ["PW"])",
               R"("integrity": "sha512-{b86}==")",
               R"("js-tokens": "^4.0.0-beta.12")",
               "golang.org/x/oauth2 v0.1.0 h1:{b43}=",
               "checksum = \"{h64}\"",
               "\"key\": \"{h32}\"",
               "public_key = '{b44}'",
               "token_id = '{a32}'",
               "\"NextToken\": \"{a60}\"",
               "password_hash = '{h64}'",
               "private_key: ed25519.Ed25519PrivateKey",
               "TOKEN = '[A-Za-z0-9._~+/-]+=*'",
               "token = getAccessTokenForUser2(name)",
               "password: 'Enter your password 2 times'",
               "secret: ${{ secrets.DEPLOY_KEY_2 }}",
               "token_url = 'https://a.io/{a20}'",
               "TOKEN_KEY = 'com.shop.auth.v2.refreshToken'",
               "![](https://a.io/b.svg?token={a32})"});
}

TEST_F(Secrets, KnowsPlaceholders) {
  expectClean({"AKIAIOSFODNN7EXAMPLE", "secret = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
               "ghp_" + std::string(36, 'x'), "api_key = 'your_key_here_1234567890'",
               "api_key = '${SERVICE_V2_KEY_B64}'", "api_key = '<{a20}>'",
               "ghs_"s + "InstallationToken0123456789000000000",
               "ghp_"s + "abcdefghijklmnopqrstuvwxyz0123456789"});
}

TEST_F(Secrets, APlaceholderHidesNothingAfterIt) {
  expectFound("aws-access-key", {"AKIAIOSFODNN7EXAMPLE,AKIA{u16}"});
  expectFound("assigned-secret", {"token=your_token_here&password={a20}"});
  expectFound("private-key",
              {"'-----BEGIN PRIVATE KEY-----'\n-----BEGIN PRIVATE KEY-----\n{b64}\n"});
}

TEST_F(Secrets, SaysWhereEachValueStands) {
  const std::string token = draw("npm_{a36}");
  const std::string password = draw("{a24}");
  const std::string text = "a\r\ntoken = '" + token + "'\n\npassword = '" + password + "'\n";
  const auto found = findSecrets(text);
  ASSERT_EQ(found.size(), 2U);
  EXPECT_EQ(found[0].line, 2U);
  EXPECT_EQ(text.substr(found[0].offset, found[0].size), token);
  EXPECT_EQ(found[1].line, 4U);
  EXPECT_EQ(text.substr(found[1].offset, found[1].size), password);
  ASSERT_EQ(findSecrets(text, 1).size(), 1U);
  EXPECT_EQ(findSecrets(text, 1)[0].rule, "npm-token");
  EXPECT_THAT(findSecrets(""), IsEmpty());
}

TEST_F(Secrets, TheValueOfEachSampleIsWholeAndAlone) {
  for (const auto& sample : kSamples) {
    expectValue(sample.secret);
    expectValue(sample.secret, "first\r\n", "\r\nnext: line\r\n");
    expectValue(sample.secret, "use(\"", "\", other);");
  }
}

TEST_F(Secrets, ATokenIsWholeWhereItOutgrowsItsRule) {
  expectValues({"«ghp_{a36}_{a20}-{a8}». Next", "<!--«npm_{a36}»-->", "«PMAK-{h24}-{h50}»",
                R"("a\n«eyJ{w33}.eyJ{w80}.{w43}»\n")", "Bearer%20«eyJ{w900}.eyJ{w80}.{w342}»",
                "«whsec_{b43}=»"});
}

TEST_F(Secrets, AQuotedValueRunsToItsClosingQuote) {
  expectValues({R"(password = "«{a12} {a6}9 {a6}»" # "b")", R"(password = "«{a6}\"{a12}\\»", "b")",
                R"(password = "«{a12}'{a6}»")", "password: '«{a12}''{a6}»'",
                R"("{\"password\":\"«{a12}\\\"{a6}»\",\"b\":1}")", R"(secret = """«{a32}»""")",
                "secret = '«{a200} \xC3\xA9 {a9}»';", R"("Authorization": "Bearer «{a40}»")",
                R"(auth = "Bearer «{a400}»")", "token = 'Bearer «{a400}»\n",
                R"({"secret":"«{a20}\/{a20}»"})", "curl -u 'me:«{a12} {a8}»' shop.io"});
}

TEST_F(Secrets, ABareValueRunsToTheEndOfItsField) {
  expectValues({"DB_PASS=«{a20}&x;{a4}'({a4})»\r\n", "export DB_PASS=«{a20}» # a comment",
                "  password: «{a20} and more» # a comment", "secret: «{a200}»,\n",
                "Server=db;Password=«{a20}»;User Id=1", "Password=«{a20}»;Port=1",
                "/?password=«{a14}»&user=me", "<a href=\"/?token=«{a32}»\">",
                "<password>«{a20}»</password>", "${DB_PASSWORD:-«{a24}»}",
                R"("A=1\nTOKEN=«{a32}»\nB=2")", "$(curl -u me:«{a20}»)",
                "https://me:«{a8}@{a8}»@shop.io?from=me@shop.io"});
}

TEST_F(Secrets, AKeysValueIsItsBody) {
  const std::string begin = "-----BEGIN EC PRIVATE KEY-----";
  const std::string end = "-----END EC PRIVATE KEY-----";
  expectValues({begin + "\r\n«{b64}\r\n{a3}=»\r\n" + end, begin + " «{b64} {b64} {a4}» " + end,
                begin + "\n«Proc-Type: 4,ENCRYPTED\n\n{b64}\n{a4}»\n" + end,
                '"' + begin + R"(\n«{b64}\n{a8}»\n)" + end + R"(\n")",
                "add(\"" + begin + "\");\nadd(\"«{b64}\");\nadd(\"{a4}»\");\nadd(\"" + end,
                "b'" + begin + "\\n' +\n b'«{b64}\\n' +\n b'{a4}»\\n' +\n b'" + end,
                begin + "\n«{b64}\n{a8}»\n\nThat was\nall\n----",
                "k: |\n  «LS0tLS1CRUdJTiBFQyBQUklWQVRFIEtFWS0tLS0t{b36}\n  {b76}\n  {b8}»\nEOF\n"});
}

TEST_F(Secrets, AStandInHidesNothingBesideIt) {
  expectValues(
      {"token = 'JAILBOX_STANDIN_{a32}'\nsecret = '«{a32}»'", "JAILBOX_STANDIN_{a32}_«ghp_{a36}»"});
}

TEST_F(Secrets, ReadsUtf16) {
  const std::string token = draw("AKIA{u16}");
  const std::u16string wide(token.begin(), token.end());
  for (const bool bigEndian : {false, true}) {
    // The halves of these characters are a line feed and letters.
    for (const std::u16string start : {u"\uFEFF\r\n", u"\n", u"\u4E0A\n\u4E41"}) {
      const std::string bytes = widen(start + wide + u"\u4E41", bigEndian);
      const auto found = findSecrets(bytes);
      ASSERT_EQ(found.size(), 1U);
      EXPECT_EQ(found[0].line, 2U);
      EXPECT_EQ(bytes.substr(found[0].offset, found[0].size), widen(wide, bigEndian));
    }
    // As when PowerShell appends to a narrow file of odd length.
    EXPECT_THAT(rulesIn("ab\n" + widen(u" " + wide + u"\r\n", bigEndian)),
                ElementsAre("aws-access-key"));
  }
}

// Quadratic time on any of these would run into the suite's time limit.
TEST_F(Secrets, FindsASecretAfterAFloodOfNearMisses) {
  for (const std::string_view piece : {"key=",
                                       "key",
                                       "token:'",
                                       "sk-",
                                       "sk-ant-",
                                       "ghp_",
                                       ".eyJ",
                                       "://a:b",
                                       "xoxb-1",
                                       "1",
                                       "-----BEGIN PRIVATE KEY-----",
                                       "password=a1$",
                                       "a:b@tcp(",
                                       "curl -u a:",
                                       "LS0tLS1CRUdJTi",
                                       "&sig=",
                                       "MTA5",
                                       "JAILBOX_STANDIN_",
                                       "token=\\\"",
                                       "''",
                                       ".atlasv1.",
                                       "ghs_1_ey",
                                       "fm2_",
                                       "8Q~",
                                       "sk.eyJ",
                                       "JQQJ99",
                                       "-us1"}) {
    std::string text;
    while (text.size() < 1 << 20) text += piece;
    const auto found = findSecrets(text + draw(" AKIA{u16}"));
    ASSERT_FALSE(found.empty()) << piece;
    EXPECT_EQ(found.back().rule, "aws-access-key") << piece;
  }
}

TEST_F(Secrets, FindingsAreOrderedAndInBoundsOnMangledInput) {
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    for (int i = 0; i < 4; ++i) {
      const std::string secret = draw(dice_.pick(kSamples).secret);
      text += dice_.bytes(2) + secret.substr(dice_.below(3), dice_.below(2 * secret.size()));
    }
    size_t end = 0;
    for (const policy::Secret& secret : findSecrets(text)) {
      ASSERT_GE(secret.offset, end);
      end = secret.offset + secret.size;
    }
    ASSERT_LE(end, text.size());
  }
}

TEST_F(Secrets, TwoThreadsScanAtOnce) {
  std::string text;
  for (int i = 0; i < 5000; ++i) text += draw("ghp_{a36}\n");
  auto other = std::async(std::launch::async, [&] { return findSecrets(text).size(); });
  EXPECT_EQ(findSecrets(text).size(), 5000U);
  EXPECT_EQ(other.get(), 5000U);
}

}  // namespace
