#!/usr/bin/env bash
# package.sh FEED: follows docs/csharp.md in a project outside the checkout, with the package from that folder.
# The page's first C# block is the program, and must print what the page quotes. Its other blocks are compiled, as the
# bodies of methods, apart from the sketches for Unity and Godot.
set -euo pipefail
page=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)/docs/csharp.md
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cd "$project"
# An earlier package of the same version must not be taken from the user's cache.
export NUGET_PACKAGES=$project/.packages
unset LD_LIBRARY_PATH

awk -v page="$page" '
    /^## In Unity/ { exit }
    /^```$/ { if (file == "Fragments.cs") print "}" >file; file = ""; next }
    file { print >file; next }
    /^\$ dotnet run$/ { file = "quoted.txt" }
    /^```csharp$/ {
        file = blocks++ ? "Fragments.cs" : "Program.cs"
        if (blocks == 2) print "using Treering;\nabstract class Fragments : Names {" >file
        if (blocks > 1) print "void Block" blocks "() {" >file
        printf "#line %d \"%s\"\n", NR + 1, page >file
    }
    END { print "}" >"Fragments.cs" }' "$page"
cp "$(dirname "$page")/../tests/csharp"/*.cs .
cat >nuget.config <<EOF
<configuration><packageSources><clear /><add key="local" value="$1" /></packageSources></configuration>
EOF
cat >race.csproj <<EOF
<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <OutputType>Exe</OutputType>
    <TargetFramework>net8.0</TargetFramework>
    <ImplicitUsings>enable</ImplicitUsings>
    <Nullable>enable</Nullable>
    <TreatWarningsAsErrors>true</TreatWarningsAsErrors>
  </PropertyGroup>
  <ItemGroup><PackageReference Include="Treering" Version="*" /></ItemGroup>
</Project>
EOF
dotnet build --verbosity quiet -consoleLoggerParameters:NoSummary
dotnet run --no-build | diff -u quoted.txt -
