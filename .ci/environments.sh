# shellcheck shell=bash
# Finds or installs QGIS and the Python tools for ./run, which sets ROOT and sources this file.
# Each use_* function leaves the interpreter to run in PYTHON.

CACHE=$(readlink -m -- "${XDG_CACHE_HOME:-$HOME/.cache}/datumfit")
CONDA_ENVIRONMENT=$CACHE/conda
# Written last, so that an interrupted install is never taken for a finished one.
FINISHED=.datumfit-finished

DEBIAN_PACKAGES=(qgis python3-qgis python3-scipy python3-pyproj python3-matplotlib python3-venv)
CONDA_PACKAGES=(qgis=3.44 scipy pyproj matplotlib-base pip)

say() { printf 'datumfit: %s\n' "$*" >&2; }

die() {
    say "$@"
    exit 1
}

have() { command -v "$1" >/dev/null; }

fingerprint() { printf '%s\n' "$@" | sha256sum | cut -c1-12; }

# install_once FOLDER COMMAND...: run COMMAND to make FOLDER, unless an earlier run finished it.
install_once() {
    local folder=$1
    [[ -e $folder/$FINISHED ]] && return
    mkdir -p "$(dirname "$folder")"
    (
        flock 9 # another run may be installing the same thing
        [[ -e $folder/$FINISHED ]] && exit
        rm -rf "$folder"
        "${@:2}" </dev/null >&2
        touch "$folder/$FINISHED"
    ) 9>"$folder.lock"
}

can_use_apt() {
    have apt-get || return 1
    ((EUID == 0)) && return
    have sudo || return 1
    # Members of these groups can answer sudo's prompt, given a terminal.
    sudo -n true 2>/dev/null || [[ -t 0 && " $(id -nG) " =~ \ (sudo|admin|wheel)\  ]]
}

apt_install() {
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    say "Installing with apt-get: $*"
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" apt-get install -y -q --no-install-recommends "$@" >&2
}

conda_program() { type -P micromamba || type -P mamba || type -P "${CONDA_EXE:-conda}"; }

create_conda_environment() {
    local program
    program=$(conda_program) || die "The conda build of QGIS needs micromamba or conda on PATH."
    say "Installing from conda-forge into $CONDA_ENVIRONMENT (about 3 GB): ${CONDA_PACKAGES[*]}"
    "$program" create --yes --quiet --prefix "$CONDA_ENVIRONMENT" \
        --override-channels --channel conda-forge "${CONDA_PACKAGES[@]}"
}

# try_qgis PYTHON: choose this interpreter if it has QGIS 3.22 or later and all else we need.
try_qgis() {
    local found
    found=$("$1" -c '
import sys
from importlib.util import find_spec
from qgis.core import Qgis
if Qgis.QGIS_VERSION_INT < 32200 or not all(
    map(find_spec, ("scipy", "pyproj", "matplotlib", "osgeo", "ensurepip"))
):
    sys.exit(1)
print(Qgis.QGIS_VERSION_INT, sys.executable)' 2>/dev/null) || return 1
    # shellcheck disable=SC2034 # ./run reads QGIS_VERSION
    read -r QGIS_VERSION PYTHON <<<"$found"
}

find_system_qgis() { have qgis && { try_qgis python3 || try_qgis /usr/bin/python3; }; }

install_system_qgis() {
    can_use_apt || die "Found no QGIS 3.22 or later with scipy, pyproj, matplotlib and venv," \
        "and can't run apt-get as root. Install them (on Debian or Ubuntu:" \
        "${DEBIAN_PACKAGES[*]}), or use conda-forge's build, which needs micromamba or conda" \
        "but no root: DATUMFIT_QGIS=conda."
    apt_install "${DEBIAN_PACKAGES[@]}"
    find_system_qgis || die "This system's QGIS is older than 3.22 or does not start." \
        "DATUMFIT_QGIS=conda uses conda-forge's build instead."
}

use_conda_qgis() {
    install_once "$CONDA_ENVIRONMENT" create_conda_environment
    # What activation does, without needing the program that made the environment.
    export CONDA_PREFIX=$CONDA_ENVIRONMENT
    local script
    set +eu
    for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
        # shellcheck disable=SC1090
        source "$script"
    done
    set -eu
    try_qgis "$CONDA_PREFIX/bin/python" ||
        die "QGIS does not start from $CONDA_PREFIX. Delete that folder to have it installed again."
}

# Prefer what is already here; then Debian's packages; then conda-forge's, which need no root.
use_any_qgis() {
    find_system_qgis && return
    if [[ -e $CONDA_ENVIRONMENT/$FINISHED ]] || { ! can_use_apt && conda_program >/dev/null; }; then
        use_conda_qgis
    else
        install_system_qgis
    fi
}

# The root of the checkout is the package, so a link gives it its name whatever the folder is called.
link_checkout() {
    CHECKOUT_CACHE=$CACHE/checkouts/$(fingerprint "$ROOT")
    LINKS=$CHECKOUT_CACHE/path
    mkdir -p "$LINKS"
    [[ -L $LINKS/datumfit ]] || ln -sfn "$ROOT" "$LINKS/datumfit"
}

use_qgis() {
    link_checkout
    export PYTHONPATH=$LINKS${PYTHONPATH:+:$PYTHONPATH}
    case ${DATUMFIT_QGIS:-} in
        "") use_any_qgis ;;
        system) if ! find_system_qgis; then install_system_qgis; fi ;;
        conda) use_conda_qgis ;;
        *) die "DATUMFIT_QGIS is \"$DATUMFIT_QGIS\"; it must be system or conda." ;;
    esac
    # QGIS takes its Python library from the first python3 on PATH, which may be pyenv's or a venv's.
    PATH=$(dirname "$PYTHON"):$PATH
    # Processing is a plugin of QGIS, outside Python's own path.
    PYTHONPATH+=:$(dirname "$(dirname "$PYTHON")")/share/qgis/python/plugins
    PROFILES=$CHECKOUT_CACHE/qgis-$QGIS_VERSION
    export QGIS_CUSTOM_CONFIG_PATH=$PROFILES PROJ_NETWORK=OFF
}

# Install this checkout in the private profile, as a link, and switch it on.
enable_plugin() {
    local profile=$PROFILES/profiles/default
    local settings=$profile/QGIS/QGIS$((QGIS_VERSION / 10000)).ini
    mkdir -p "$profile/python/plugins" "$profile/QGIS"
    ln -sfn "$ROOT" "$profile/python/plugins/datumfit"
    "$PYTHON" -c '
import sys
from qgis.PyQt.QtCore import QSettings
settings = QSettings(sys.argv[1], QSettings.Format.IniFormat)
settings.setValue("PythonPlugins/datumfit", True)
settings.sync()' "$settings"
}

need_test_programs() {
    local pair missing=()
    for pair in Xvfb:xvfb xauth:xauth cct:proj-bin ogr2ogr:gdal-bin pdftotext:poppler-utils; do
        have "${pair%:*}" || missing+=("${pair#*:}")
    done
    ((${#missing[@]})) || return 0
    if can_use_apt; then
        apt_install "${missing[@]}"
    else
        say "These need root to install, so the tests that use them will skip: ${missing[*]}"
    fi
}

# use_plain_python [MODULE]: any Python 3.10 or later that has MODULE; by default, that makes venvs.
use_plain_python() {
    local test="import sys, ${1:-ensurepip}; sys.exit(sys.version_info < (3, 10))"
    for PYTHON in /usr/bin/python3 python3 "$CONDA_ENVIRONMENT/bin/python"; do
        "$PYTHON" -c "$test" 2>/dev/null && return
    done
    can_use_apt || die "This needs Python 3.10 or later with venv (Debian's python3-venv)."
    apt_install python3 python3-venv
    PYTHON=/usr/bin/python3
    "$PYTHON" -c "$test" || die "This needs Python 3.10 or later."
}

create_venv() {
    say "Installing with pip into $1: ${*:3}"
    "$PYTHON" -m venv "$2" "$1"
    "$1/bin/python" -m pip install --quiet --disable-pip-version-check "${@:3}"
}

# use_venv NAME VENV_OPTION REQUIREMENT...: a venv on top of PYTHON. Its folder is named after
# its contents, so a new interpreter or a new pin gets a new one.
use_venv() {
    local folder
    folder=$CACHE/venvs/$1-$(fingerprint "$PYTHON" "$("$PYTHON" -V)" "${@:2}")
    install_once "$folder" create_venv "$folder" "${@:2}"
    PYTHON=$folder/bin/python
}
