// The whole C++ API. See docs/api.md.
#pragma once

#include <eigentile/blas.hpp>
#include <eigentile/config.hpp>
#include <eigentile/eig.hpp>
#include <eigentile/eigh.hpp>
#include <eigentile/elementwise.hpp>
#include <eigentile/error.hpp>
#include <eigentile/lstsq.hpp>
#include <eigentile/matmul.hpp>
#include <eigentile/matrix_functions.hpp>
#include <eigentile/memory.hpp>
#include <eigentile/operation.hpp>
#include <eigentile/pinv.hpp>
#include <eigentile/polar.hpp>
#include <eigentile/qr.hpp>
#include <eigentile/settings.hpp>
#include <eigentile/sharing.hpp>
#include <eigentile/svd.hpp>
#include <eigentile/triangular.hpp>
