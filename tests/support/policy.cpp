#include "tests/support/policy.hpp"

eigentile::runtime::Policy eigentile::test::policy;

const eigentile::runtime::Policy& eigentile::runtime::default_policy() { return test::policy; }
