import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright

from spacy_peranssumm.report import thread_html, write_report
from spacy_peranssumm.threads import Citation, Span, Thread

MARKUP = '</script><!--<script>document.title="ran"</script><img src=x><b>{{ 7*7 }}</b>&amp;"\''


def labelled(answers, *passages, **fields):
    spans = []
    for answer, label, text in passages:
        start = answers[answer].index(text)
        spans.append(Span(answer, start, start + len(text), label, text))
    return Thread(answers, spans=spans, **fields)


HEADACHE = labelled(
    ["😀😀 Drink water 💧 often, it helped me.", "👩‍⚕️ Sleep more. Stress does it."],
    (0, "SUGGESTION", "Drink water 💧 often"),
    (0, "EXPERIENCE", "often, it helped me"),
    (1, "SUGGESTION", "Sleep more"),
    (1, "CAUSE", "Stress does it"),
    id=1,
    question="Why does my head hurt?",
    summaries={"SUGGESTION": "Drink 💧💧. Get sleep.", "CAUSE": "Stress."},
    citations={"SUGGESTION": [Citation(0, 9, (0,)), Citation(10, 20, (2,))]},
    extra={"answer_ids": ["a/1", "a2"]},
)
KNEE = labelled(
    ["Don’t run (yet). Ice it."], (0, "SUGGESTION", "Ice it"), id=2, question="Sore knee?"
)
FAILED = Thread(["Some text"], 3, "Rash?", error="the reply was cut off")
NOTHING = Thread(["lol"], 4, "bump", spans=[])
CORPUS = [HEADACHE, KNEE, FAILED, NOTHING]


# Not for the session: while Playwright runs, no other test could start an event loop.
@pytest.fixture(scope="module")
def browser_page():
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        yield browser.new_page(viewport={"width": 1300, "height": 800}, offline=True)
        browser.close()


@pytest.fixture
def page(browser_page):
    """Any script error, policy violation or request for a second file fails the test."""
    problems, requests = [], []
    listeners = {
        "pageerror": lambda error: problems.append(error),
        "console": lambda message: problems.append(message.text),
        "request": lambda request: requests.append(request.url),
    }
    for event, listener in listeners.items():
        browser_page.on(event, listener)
    yield browser_page
    for event, listener in listeners.items():
        browser_page.remove_listener(event, listener)
    assert problems == []
    assert len(requests) == 1


@pytest.fixture
def show(page, tmp_path):
    def open_report(threads, anchor="", **options):
        write_report(threads, tmp_path / "report.html", **options)
        page.goto((tmp_path / "report.html").as_uri() + anchor)

    return open_report


def marked(page, selector):
    return "".join(page.locator(selector).all_text_contents())


def test_overlapping_spans_cover_their_own_text_after_emoji(page, show):
    show(CORPUS)
    assert page.locator(".post").all_text_contents() == HEADACHE.answers
    for index, span in enumerate(HEADACHE.spans):
        assert marked(page, f'mark[data-span="{index}"]') == span.text
    expect(page.get_by_role("note")).to_contain_text("Forum opinion, not medical advice")


def test_perspectives_differ_without_colour(page, show):
    show(CORPUS)
    signs = page.locator("mark[data-tag]").evaluate_all(
        """marks => marks.map(mark => {
            const style = getComputedStyle(mark);
            const underline = style.textDecorationStyle + style.textDecorationThickness;
            return [getComputedStyle(mark, "::before").content, underline];
        })"""
    )
    tags, underlines = zip(*signs, strict=True)
    assert tags == ('"Suggestion"', '"Experience"', '"Suggestion"', '"Cause"')
    assert len(set(underlines)) == 3


def test_a_summary_sentence_shows_its_evidence(page, show):
    show(CORPUS)
    page.get_by_role("button", name="Drink 💧💧.", exact=True).click()
    assert marked(page, ".evidence q") == marked(page, "mark.cited") == "Drink water 💧 often"
    page.get_by_role("button", name="Get sleep.", exact=True).click()
    assert marked(page, ".evidence q") == marked(page, "mark.cited") == "Sleep more"
    page.get_by_role("button", name="Stress.", exact=True).click()
    assert marked(page, ".evidence strong") == "All its passages"
    assert marked(page, "mark.cited") == "Stress does it"


def test_the_chart_counts_annotated_threads_and_filters(page, show):
    show(CORPUS)
    assert page.locator("#chart button").all_text_contents() == [
        "Cause1 (33%) ",
        "Suggestion2 (67%) ",
        "Experience1 (33%) ",
    ]
    page.locator("#chart button").first.click()
    expect(page.get_by_role("option")).to_have_count(1)
    assert marked(page, "mark") == "Stress does it"
    assert marked(page, ".card h4") == "Cause"
    page.get_by_role("button", name="Show all").click()
    expect(page.get_by_role("option")).to_have_count(4)


def test_search_takes_words_and_phrases_literally(page, show):
    show(CORPUS)
    page.fill("#search", "ICE don't (yet")
    expect(page.get_by_role("status")).to_have_text("1 of 4 threads")
    assert page.locator(".hit").all_text_contents() == ["Don’t", "(yet", "Ice"]
    page.fill("#search", '"it ice"')
    expect(page.get_by_role("main")).to_contain_text("No thread matches")
    page.fill("#search", '"get sleep"')
    expect(page.locator(".summary .hit")).to_have_text("Get sleep")


def test_a_failed_thread_does_not_look_like_an_empty_one(page, show):
    show(CORPUS, "#4")
    assert marked(page, "main .notice") == "No perspective was found in this thread."
    assert marked(page, "#totals").endswith("1 failed")
    page.get_by_label("Failed only").check()
    assert marked(page, "main .notice") == "Failed: the reply was cut off"
    assert marked(page, "[role=option] .failed") == "Failed"


def test_gold_stands_beside_the_prediction(page, show):
    gold = labelled(KNEE.answers, (0, "CAUSE", "run"), id="2", summaries={"CAUSE": "Running."})
    show(CORPUS, "#2", gold=[gold])
    assert (marked(page, ".predicted mark"), marked(page, ".gold mark")) == ("Ice it", "run")
    left, right = (post.bounding_box() for post in page.locator(".post").all())
    assert left["y"] == right["y"]
    assert left["x"] < right["x"]
    page.get_by_role("button", name="Running.").click()
    assert marked(page, "mark.cited") == "run"
    page.get_by_role("option").first.click()
    assert marked(page, "main .notice") == "This thread has no gold labels."


def test_markup_stays_text_in_every_field_and_any_label_works(page, show):
    thread = labelled(
        [MARKUP, "two\r\nlines\x00"],
        (0, MARKUP, MARKUP),
        (1, "__proto__", "lines"),
        id=MARKUP,
        question=MARKUP,
        context=MARKUP,
        summaries={MARKUP: MARKUP, "__proto__": "half \ud83d"},
        extra={"answer_ids": [MARKUP, None], "url": "javascript:void(0)"},
    )
    show([thread, Thread([], error=MARKUP)], title=MARKUP, note=MARKUP)
    assert page.title() == MARKUP
    for selector in ("h1", ".question h2", ".context", ".post", ".summary", ".card h4", ".title"):
        assert page.locator(selector).first.text_content() == MARKUP
    assert page.locator(".post").last.text_content() == thread.answers[1]
    assert marked(page, "mark[data-label=__proto__]") == "lines"
    assert page.locator("img, a, b").count() == 0
    page.get_by_role("option").last.click()
    assert marked(page, "main .notice") == f"Failed: {MARKUP}"


def test_answers_link_to_their_posts(page, show):
    reddit = {"answer_ids": [None, "c2"], "answer_fields": [{"permalink": "/r/x/c1/"}, {}]}
    show([HEADACHE, replace(HEADACHE, extra=reddit)], post_url="https://forum.example/p/{id}")
    link = page.locator(".answer a").first
    assert link.text_content() == "post a/1"
    assert link.get_attribute("href") == "https://forum.example/p/a%2F1"
    page.get_by_role("option").last.click()
    assert link.get_attribute("href") == "https://www.reddit.com/r/x/c1/"


def test_the_keyboard_reaches_everything(page, show):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    show(CORPUS)
    press("/", "Tab", "Tab", "End", "ArrowUp", "ArrowUp")
    assert marked(page, ".question h2") == KNEE.question
    press("Home", "Tab", "Tab", "Enter", "Tab", "Enter")
    assert marked(page, "mark:focus") == "Stress does it"
    press("Escape")
    assert page.locator(".evidence, mark.cited").count() == 0
    press("/", "Shift+Tab", "Space")
    assert marked(page, "#chart [aria-pressed=true] .name") == "Experience"


def test_ten_thousand_threads_render_only_what_is_in_view(page, show):
    show(replace(KNEE, id=number, question=f"Knee {number}?") for number in range(10_000))
    assert page.locator("body *").count() < 300
    page.locator("#list").evaluate("list => { list.scrollTop = list.scrollHeight }")
    page.get_by_role("option", name="Knee 9999?").click()
    assert marked(page, ".question h2") == "Knee 9999?"
    assert page.url.endswith("#10000")
    assert page.locator("body *").count() < 300


def test_evidence_far_down_a_long_thread_comes_into_view(page, show):
    answers = ["No idea."] * 2999 + ["Rest it."]
    show([labelled(answers, (2999, "SUGGESTION", "Rest it"), summaries={"SUGGESTION": "Rest."})])
    page.locator(".sentence").click()
    expect(page.locator("mark.cited")).to_be_in_viewport()
    expect(page.locator(".evidence")).to_be_in_viewport()


def test_notebook_output_works_alike_and_fits_its_content(page, tmp_path):
    cells = thread_html(HEADACHE) + thread_html(Thread([MARKUP], question=MARKUP, spans=[]))
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{cells}", encoding="utf-8")
    page.goto((tmp_path / "notebook.html").as_uri())
    first, second = (frame.content_frame for frame in page.locator("iframe").all())
    first.get_by_role("button", name="Get sleep.").press("Enter")
    expect(first.locator("mark.cited")).to_have_text("Sleep more")
    assert second.locator(".post").text_content() == MARKUP
    expect(second.get_by_role("note")).to_contain_text("not medical advice")
    height = second.locator("html").evaluate("root => root.offsetHeight + 1")
    expect(page.locator("iframe").last).to_have_css("height", f"{height}px")
