#pragma once

#include <span>

namespace supervisor {

/// Files that lie among the packages, and may name an address.
struct AddressRecords {
  enum Format { NpmContent, PnpmIndex, Properties };

  /// For matchesBelow().
  const char* patterns = "";
  Format format = Properties;
  /// A folder that changes whenever such a file is added, if there is one.
  const char* herald = "";
};

/// A package manager's cache of downloads.
struct CacheKind {
  const char* name;
  /// From the home.
  const char* usual;
  /// A variable that names the cache itself.
  const char* variable = "";
  /// One that names a folder with other things in it, and the cache's path from there.
  const char* rootVariable = "";
  const char* fromRoot = "";
  /// What stays out of sight, as patterns for matchesBelow(). One that ends in a plain name holds
  /// even if that entry is made only during the run.
  const char* hidden = "";
  /// The user's settings, from the home, if a registry's address may lie among the packages.
  const char* settings = "";
  AddressRecords records;
};

std::span<const CacheKind> knownCaches();

/// It has no usual place: see pnpmStoreOf().
const CacheKind& pnpmStoreKind();

}  // namespace supervisor
