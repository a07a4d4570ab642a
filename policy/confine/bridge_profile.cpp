#include "policy/confine/profiles.h"
