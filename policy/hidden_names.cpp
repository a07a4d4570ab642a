#include "policy/hidden_names.h"

#include <algorithm>
#include <span>

#include "policy/glob.h"
#include "policy/spare_name.h"

namespace policy {
namespace {

constexpr std::string_view kSecretNames[] = {
    // Environment files.
    "{.env,.env.*,.env-*,.env_*,.env~,*.env,.envrc,.envrc.*,.flaskenv,.dev.vars,.dev.vars.*}",
    // Private keys and key stores.
    "id_{rsa,dsa,ecdsa,ed25519}*",
    "*.{pem,key,p8,p12,pfx,ppk,jks,keystore,kdbx,keytab}",
    "{ssh_host_*_key,secring.gpg,wallet.dat,.ssh,.gnupg,.password-store,sops/age/keys.txt}",
    // Package managers and version control.
    "{.npmrc,.pypirc,.netrc,_netrc,.git-credentials,.yarnrc.yml}",
    "{.cargo/credentials.toml,.m2/settings.xml,.composer/auth.json,.config/gh/hosts.yml}",
    "{.config/composer/auth.json,pypoetry/auth.toml,glab-cli/config.yml,.authinfo}",
    // Clouds and containers.
    "{.aws,.azure,.kube,.config/gcloud,.docker/config.json,.dockercfg,.s3cfg,.boto}",
    "{kubeconfig,*.kubeconfig,rclone.conf,.vault-token,.terraformrc,credentials.tfrc.json}",
    "*.{tfstate,tfstate.backup,tfvars,tfvars.json}",
    "{service-account*.json,service_account*.json,client_secret*.json}",
    "{application_default_credentials.json,serviceaccountkey.json,configstore/firebase-tools.json}",
    "{.oci,.databrickscfg,.fly/config.yml,doctl/config.yaml,containers/auth.json}",
    "{com.vercel.cli/auth.json,.config/netlify/config.json,.wrangler/config/default.toml}",
    // Agents' logins, and those of the hubs for models.
    "{.claude.json,.claude.json.*,.codex/auth.json,opencode/auth.json,opencode/mcp-auth.json}",
    "{oauth_creds.json,mcp-oauth-tokens*,a2a-oauth-tokens.json,.mcp-auth}",
    "{github-copilot/{apps,hosts}.json,.copilot/config.json,.config/cursor/auth.json}",
    "{huggingface/{token,stored_tokens},kaggle.json}",
    // Databases and servers.
    "{.pgpass,.my.cnf,.mylogin.cnf,.htpasswd}",
    // What was typed at a prompt.
    ".{bash,zsh,sh,python,node_repl,irb,psql,mysql,sqlite,rediscli}_history",
    "{fish_history,.histfile,.zhistory}",
    // By convention.
    "{.vault_pass*,.vault-pass*,vault{_,-}pass{,word}.txt,playwright/.auth}",
    "{credentials,.credentials,secrets}.{json,yml,yaml,toml}",
    "{.secrets,.gem/credentials,.cargo/credentials}",
    // What a crash leaves of a file that was being replaced, which may be any of these.
    kSpareNames,
};

// These look like the above, but are meant to be shared.
constexpr std::string_view kPublicNames[] = {
    "*.{example,sample,template,dist,pub}",
    "{example,sample,template}.env",
    // A conda environment's link to its trust store.
    "{envs/*,env,.conda}/ssl/cert.pem",
};

// Lists of certificate authorities. No program looks for a key in one, and TLS fails without it.
constexpr std::string_view kTrustStores[] = {
    "{cacert,cacerts,ca-certificates,*ca-bundle}.pem",
};

// What venv, virtualenv and uv put at the top of an environment.
constexpr std::string_view kVirtualenvParts[] = {
    ".gitignore", ".lock", "bin", "cachedir.tag", "include", "lib", "lib64", "pyvenv.cfg", "share",
};

// Each match holds published packages only.
constexpr std::string_view kPackageStores[] = {
    "{node_modules,site-packages,dist-packages}",
    "pkg/mod/**/*@v[0-9]*",
    "{.cargo/registry,.m2/repository,.nuget/packages,.pub-cache/hosted}/*",
    "{.conda,anaconda3,miniconda3,miniforge3,micromamba}/pkgs/*",
    "{ruby/*/gems,gems/*/gems}/*",
    "lib/python[23]*/test",
};

Glob atAnyDepth(std::span<const std::string_view> patterns) {
  Glob names("", {});
  for (const std::string_view pattern : patterns) names.add("**/" + std::string(pattern), {});
  return names;
}

// What Emacs and Vim put before and after a file's name, for their copies of it.
constexpr std::pair<std::string_view, std::string_view> kEditorsMarks[] = {
    {"#", "#"}, {".", ".swp"}, {".", ".swo"}, {".", ".swn"}, {"", ".swp"}, {".", ".un~"}, {"", "~"},
};

bool isKnownName(std::string_view foldedPath) {
  static const Glob secret = atAnyDepth(kSecretNames);
  static const Glob shared = atAnyDepth(kPublicNames);
  return secret.matches(foldedPath) && !shared.matches(foldedPath) && !isTrustStore(foldedPath);
}

}  // namespace

bool isReservedName(std::string_view foldedPath) {
  const std::string_view name = foldedPath.substr(foldedPath.rfind('/') + 1);
  return name == ".git" || name == ".j41";
}

bool isTrustStore(std::string_view foldedPath) {
  static const Glob stores = atAnyDepth(kTrustStores);
  return stores.matches(foldedPath);
}

bool mayBeVirtualenv(std::string_view foldedPath) {
  static const Glob names("**/{.env,.env[-_.]*}", {});
  return names.matches(foldedPath);
}

bool isPartOfVirtualenv(std::string_view foldedPath) {
  const size_t slash = foldedPath.rfind('/');
  return slash != std::string_view::npos && mayBeVirtualenv(foldedPath.substr(0, slash)) &&
         std::ranges::count(kVirtualenvParts, foldedPath.substr(slash + 1)) > 0;
}

bool isPackageStore(std::string_view foldedPath) {
  static const Glob stores = atAnyDepth(kPackageStores);
  return stores.matches(foldedPath);
}

bool isSecretName(std::string_view foldedPath) {
  const std::string_view folder = foldedPath.substr(0, foldedPath.rfind('/') + 1);
  const std::string_view name = foldedPath.substr(folder.size());
  return isKnownName(foldedPath) || std::ranges::any_of(kEditorsMarks, [&](const auto& marks) {
           const auto [before, after] = marks;
           const size_t added = before.size() + after.size();
           return name.size() > added && name.starts_with(before) && name.ends_with(after) &&
                  isKnownName(std::string(folder).append(name, before.size(), name.size() - added));
         });
}

}  // namespace policy
