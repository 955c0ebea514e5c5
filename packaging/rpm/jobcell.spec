# The plugins need the headers of the Slurm that will load them: build --with slurm.
%bcond_with slurm
%global units %{_prefix}/lib/systemd/system

Name:           jobcell
Version:        0.1.0
Release:        1%{?dist}
Summary:        Run batch jobs in cells that leave nothing behind
License:        LicenseRef-not-chosen-yet
Source0:        %{name}-%{version}.tar.gz
BuildRequires:  gcc, meson >= 0.56, scdoc, systemd-rpm-macros
BuildRequires:  pkgconfig(jansson), pkgconfig(libcurl), pkgconfig(pmix), pkgconfig(sqlite3)
%if %{with slurm}
BuildRequires:  slurm-devel, pkgconfig(yaml-0.1)
%endif
Recommends:     e2fsprogs

%description
A cell has a private /tmp, /dev/shm and IPC, its own cgroups, limits and
scratch space. When its job ends, whatever crashed on the way, the node gets
everything back.

%package queue
Summary:        Job queue for one shared machine, built on jobcell
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description queue
It schedules by CPUs, memory, GPUs and scratch, and runs each job in a cell.

%package slurm-compat
Summary:        Slurm's commands for the jobcell queue
Requires:       %{name}-queue = %{version}-%{release}

%description slurm-compat
They go at the end of the PATH, so that real Slurm's commands come first.

%if %{with slurm}
%package slurm
Summary:        Slurm plugins that run each job in a cell
Requires:       %{name}%{?_isa} = %{version}-%{release}
# slurmd does not start with a plugin that was built for another version.
Requires:       slurm%{?_isa} = %(rpm -q --queryformat '%%{VERSION}' slurm-devel)

%description slurm
They do nothing until they are named in Slurm's configuration.
%endif

%prep
%setup -q

%build
%{?set_build_flags}
meson setup build --buildtype=plain --prefix=%{_prefix} --libdir=%{_libdir} \
    --libexecdir=%{_libexecdir} --auto-features=enabled -Dtests=disabled \
    %{!?with_slurm:-Dslurm=disabled -Dyaml=disabled}
ninja -C build %{?_smp_mflags}

%install
DESTDIR=%{buildroot} ninja -C build install
install -Dm644 -t %{buildroot}%{_sysconfdir}/profile.d packaging/jobcell-slurm-compat.sh

%post
%{?systemd_post:%systemd_post jobcell-sweep.timer jobcell-boot.service jobcell-collect.service}

%preun
%{?systemd_preun:%systemd_preun jobcell-sweep.timer jobcell-boot.service jobcell-collect.service}

%postun
%{?systemd_postun_with_restart:%systemd_postun_with_restart jobcell-collect.service}

%post queue
%{?systemd_post:%systemd_post jobcell-queue.service}

%preun queue
%{?systemd_preun:%systemd_preun jobcell-queue.service}

%postun queue
%{?systemd_postun_with_restart:%systemd_postun_with_restart jobcell-queue.service}

%files
%{_bindir}/jobcell
%{_bindir}/jobcell-metrics
%{units}/jobcell-boot.service
%{units}/jobcell-collect.service
%{units}/jobcell-sweep.*
%{_prefix}/lib/tmpfiles.d/jobcell.conf
%{_datadir}/bash-completion/completions/jobcell
%{_datadir}/jobcell
%{_datadir}/zsh/site-functions/_jobcell
%doc %{_datadir}/doc/jobcell
%{_mandir}/man1/jobcell.1*
%{_mandir}/man1/jobcell-metrics.1*
%{_mandir}/man5/jobcell.conf.5*

%files queue
%{_bindir}/jobcell-pmix
%{_bindir}/jobcell-queue
%{units}/jobcell-queue.service
%{_mandir}/man1/jobcell-pmix.1*
%{_mandir}/man1/jobcell-queue.1*

%files slurm-compat
%{_libexecdir}/jobcell
%config(noreplace) %{_sysconfdir}/profile.d/jobcell-slurm-compat.sh

%if %{with slurm}
%files slurm
%{_bindir}/jobcell-yaml
%{_mandir}/man1/jobcell-yaml.1*
%{_libdir}/jobcell
%endif

%changelog
* Fri Dec 25 2026 jobcell maintainers - 0.1.0-1
- Cells, the queue, accounting and the Slurm plugins.
