"""Search, from disk."""

from urllib.parse import quote

import pytest

pytestmark = pytest.mark.browser


def results(visit, query):
    page = visit("search", query=f"?q={quote(query)}")
    page.get_by_text("Found in").wait_for()
    return page, page.locator("ul.search li")


def test_a_search_lands_on_the_highlighted_word(visit):
    from playwright.sync_api import expect

    page, found = results(visit, "berkson")
    assert "\\" not in "".join(found.all_inner_texts())
    found.first.locator("a").click()
    mark = page.locator("article mark").first
    expect(mark).to_have_text("Berkson")
    expect(mark).to_be_in_viewport()
    assert page.evaluate("scrollY") > 720


def test_a_number_counts_and_the_claims_page_is_near_the_top(visit):
    _, found = results(visit, "Lemma 4")
    assert set(found.locator("mark").all_inner_texts()[:5]) == {"Lemma 4"}
    assert not any("Lemma 4.1" in text for text in found.all_inner_texts()[:5])
    links = [link.get_attribute("href") for link in found.locator("a").all()[:5]]
    assert any("claims.html" in link for link in links)


@pytest.mark.parametrize("query", ["<img src=x onerror=zzz()>", "(((", "zzzz"])
def test_a_query_is_only_text(visit, query):
    page, found = results(visit, query)
    assert found.count() == 0
    assert page.locator("#search-results img").count() == 0
