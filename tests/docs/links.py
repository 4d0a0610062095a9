"""links.py ROOT: checks that every relative link in ROOT/README.md and ROOT/docs names a file, and a heading in it."""
import collections
import pathlib
import re
import sys


def prose(page):
    """The page's text, with its code blocks blanked so that line numbers stay."""
    return re.sub(r"^```.*?^```", lambda block: "\n" * block[0].count("\n"), page.read_text("utf-8"), flags=re.S | re.M)


def anchors(page):
    """The anchors that GitHub gives the page's headings."""
    seen = collections.Counter()
    for heading in re.findall(r"^#+ (.*)", prose(page), re.M):
        slug = re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-")
        yield f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1


def links(page):
    """The line and target of each relative link or image."""
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for link in re.finditer(r"\]\((?![a-z]+:)([^)\s]*)[^)]*\)", text):
        yield text.count("\n", 0, link.start()) + 1, link[1]


def main(root):
    readme = root / "README.md"
    manual = sorted((root / "docs").rglob("*.md"))
    listed = set()
    faults = []
    for page in [readme, *manual]:
        for line, link in links(page):
            path, _, anchor = link.partition("#")
            target = (page.parent / path).resolve() if path else page
            if page == readme:
                listed.add(target)
            if not target.exists():
                faults.append(f"{page}:{line}: {link}: no such file")
            elif anchor and (target.suffix != ".md" or anchor not in anchors(target)):
                faults.append(f"{page}:{line}: {link}: no such heading")
    faults += [f"{page}: README.md does not link to this page" for page in manual if page not in listed]
    print("\n".join(faults) or f"the links of {len(manual) + 1} pages are sound")
    return bool(faults) or not manual


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1]).resolve()))
