from dataclasses import replace

import pytest
from playwright.sync_api import expect

from spacy_peranssumm import Mention, Span, Thread, count_findings
from spacy_peranssumm.report import thread_html, write_report
from spacy_peranssumm.threads import Citation

DESKTOP, PHONE = {"width": 1300, "height": 800}, {"width": 390, "height": 664}
MARKUP = '</script><!--<script>document.title="ran"</script><img src=x><b>{{ 7*7 }}</b>&amp;"\''

# The relative luminance of each node's text and of the nearest background behind it.
LUMINANCES = """nodes => nodes.map(node => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
    const luminance = colour => {
        pen.fillStyle = colour;
        pen.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(
            value => ((value / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b;
    };
    let ground = node;
    while (getComputedStyle(ground).backgroundColor === "rgba(0, 0, 0, 0)")
        ground = ground.parentNode;
    return [getComputedStyle(node).color, getComputedStyle(ground).backgroundColor].map(luminance);
})"""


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
LONG = labelled(
    [f"Reply {number}. " + "No idea, sorry. " * (number % 30) for number in range(263)]
    + ["Rest it, and use ice.", "Stairs did it. Ice helps."],
    (263, "SUGGESTION", "Rest it"),
    (264, "CAUSE", "Stairs did it"),
    id="long",
    question="Sore knee for years",
    context="It began long ago.\n" * 80 + "I never used ice.",
    summaries={"CAUSE": "Stairs. " * 200, "SUGGESTION": "Rest."},
    extra={"left_out": {"not_exported": 926, "deleted": 1}},
)


def naming(id, *posts):
    """Each post is an author, an answer, the phrase in it that names a thing, and its stances."""
    mentions = []
    for answer, (_, text, phrase, *stances) in enumerate(posts):
        start = text.index(phrase)
        mentions.append(Mention(answer, start, start + len(phrase), phrase, phrase, (*stances,)))
    authors, answers = ([post[column] for post in posts] for column in (0, 1))
    return Thread(answers, id, f"Question {id}?", spans=[], authors=authors, mentions=mentions)


ANN, BOB, CY = "person 111122220000", "person 111133330000", "person 900000000000"
SLEEP = [
    FAILED,
    naming(
        "a",
        (ANN, "😀 Oh dear. Try melatonin. It is cheap.", "melatonin", "advised"),
        (BOB, "Melatonin did nothing for me.", "Melatonin", "failed"),
        (ANN, "Again, take melatonin.", "melatonin", "advised"),
        (CY, "Yoga worked but hurt my back.", "Yoga", "helped", "harmed"),
    ),
    naming("b", (CY, "So, melatonin.", "melatonin"), (BOB, "Yoga hurt me.", "Yoga", "harmed")),
]


@pytest.fixture(scope="module")
def browser_page(browser):
    return browser.new_page(offline=True)


@pytest.fixture
def page(browser_page):
    """Any script error, policy violation or request for a second file fails the test."""
    problems, requests = [], []
    browser_page.set_viewport_size(DESKTOP)
    browser_page.emulate_media(color_scheme="light")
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
    assert len(set(requests)) == 1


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
        "Cause1 (33%)",
        "Suggestion2 (67%)",
        "Experience1 (33%)",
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
    assert page.locator("img, #thread a, b").count() == 0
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
    press("/", *["Tab"] * 6, "End", "ArrowUp", "ArrowUp")
    assert marked(page, ".question h2") == KNEE.question
    press("Home", "Tab", "Tab", "Enter", "Tab", "Enter")
    assert marked(page, "mark:focus") == "Stress does it"
    press("Escape")
    assert page.locator(".evidence, mark.cited").count() == 0
    assert marked(page, ":focus") == "Stress."
    press("/", *["Tab"] * 4, "Space")
    assert marked(page, "#chart [aria-pressed=true] .name") == "Experience"


def test_ten_thousand_threads_render_only_what_is_in_view(page, show):
    show(replace(KNEE, id=number, question=f"Knee {number}?") for number in range(10_000))
    assert page.locator("body *").count() < 300
    page.locator("#list").evaluate("list => { list.scrollTop = list.scrollHeight }")
    page.get_by_role("option", name="Knee 9999?").click()
    assert marked(page, ".question h2") == "Knee 9999?"
    assert page.url.endswith("#thread=9999")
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


def test_the_page_opens_on_a_bar_for_each_item(page, show):
    show(SLEEP, findings=count_findings(SLEEP))
    expect(page.locator("#denominator")).to_contain_text("6 answers by 3 people in 2 threads")
    expect(page.get_by_role("note")).to_contain_text("not evidence that a treatment works")
    expect(page.locator("#thread")).to_be_hidden()
    expect(page.locator(".item")).to_have_text(
        [
            "melatonin contested3 people · 2 threads 1 advised 1 failed 1 unclear",
            "yoga 2 people · 2 threads 1 helped 2 harmed",
        ]
    )
    widths = [part.bounding_box()["width"] for part in page.locator(".stances i").all()]
    assert [round(width / widths[0]) for width in widths] == [1, 1, 1, 1, 2]


def test_a_count_opens_to_its_quotations_and_on_to_the_thread(page, show):
    show(SLEEP, findings=count_findings(SLEEP))
    page.locator(".stances [data-stance=advised]").click()
    expect(page.locator("#quotations h3")).to_have_text("Advised it · 1 person")
    expect(page.locator(".quoted-words")).to_have_text(["Try melatonin.", "Again, take melatonin."])
    expect(page.locator("blockquote strong")).to_have_text(["melatonin"] * 2)
    expect(page.locator("blockquote").first).to_have_text(SLEEP[1].answers[0])
    page.get_by_role("link", name="Question a?").last.click()
    expect(page.locator(".answer.quoted h4")).to_have_text("Answer 3 · person 11112…")
    expect(page.locator(":focus")).to_have_text("melatonin")
    page.get_by_role("link", name="Quotations on melatonin").click()
    expect(page.get_by_role("link", name="Question a?").last).to_be_focused()
    page.reload()
    expect(page.locator("#quotations h3")).to_have_text("Advised it · 1 person")


def test_items_can_be_found_and_ranked_by_a_stance(page, show):
    show(SLEEP, findings=count_findings(SLEEP))
    for rank, items in [("harmed", ["yoga"]), ("contested", ["melatonin"])]:
        page.select_option("#rank", rank)
        expect(page.locator(".item strong")).to_have_text(items)
    page.select_option("#rank", "")
    page.fill("#find", "YOG")
    expect(page.locator("#quotations h2")).to_have_text("yoga")
    page.evaluate("location.hash = 'item=kale'")
    expect(page.locator("#quotations")).to_contain_text("no item “kale”")


def test_findings_without_authors_count_answers_and_link_only_to_threads_that_are_there(page, show):
    unsigned = [replace(thread, authors=None) for thread in SLEEP]
    show(unsigned[:0:-2], findings=count_findings(unsigned))
    expect(page.locator(".item .meta").first).to_have_text("4 answers · 2 threads")
    expect(page.locator("figcaption")).to_have_text(
        ["Its thread is not in this report."] * 3 + ["Question b?"]
    )


def test_markup_in_findings_stays_text(page, show):
    thread = naming(MARKUP, (None, MARKUP, MARKUP, "helped"))
    thread = replace(thread, question="", mentions=[replace(thread.mentions[0], item="tea")])
    rows = count_findings([thread], least=1)
    rows[0].update(item=MARKUP, names=[MARKUP * 2])
    rows.notes = [MARKUP, MARKUP]
    show([thread], findings=rows)
    for selector in (".item strong", "#denominator", "#notes li", "blockquote", ".to-thread"):
        assert page.locator(selector).first.text_content() == MARKUP
    page.locator(".to-thread").click()
    page.reload()
    assert marked(page, ".quoted .mention") == MARKUP
    assert page.locator("img, b").count() == 0


def test_many_items_and_quotations_are_drawn_a_few_at_a_time(page, show):
    rows = count_findings(SLEEP)
    rows[0]["evidence"] *= 2000
    rows += [rows[1] | {"item": f"item {number}"} for number in range(5000)]
    show(SLEEP, "#item=melatonin&stance=failed", findings=rows)
    assert page.locator("body *").count() < 1500
    page.get_by_role("button", name="Show more (1,950 left)").click()
    expect(page.locator("figure")).to_have_count(100)
    page.fill("#find", "4999")
    expect(page.locator(".item strong")).to_have_text(["item 4999"])


def test_a_thread_shows_its_mentions_and_tells_its_writers_apart(page, show):
    show([replace(SLEEP[1], asker=CY, authors=[ANN, BOB, "Jo Private", CY])])
    assert page.locator(".post").all_text_contents() == SLEEP[1].answers
    expect(page.locator(".mention")).to_have_text(["melatonin", "Melatonin", "melatonin", "Yoga"])
    tags = page.locator(".stance").evaluate_all(
        "tags => tags.map(tag => JSON.parse(getComputedStyle(tag, '::after').content))"
    )
    assert tags == ["advised", "failed", "advised", "helped", "harmed"]
    writers = ["person 11112…", "person 11113…", "writer 1", "person 9000… (the asker)"]
    expect(page.locator(".answer h4 > span")).to_have_text(writers)


def test_the_address_holds_thread_search_and_filter_through_reload_and_back(page, show):
    show([*CORPUS, replace(KNEE, id="a&b #1", question="Other knee?")])
    page.locator("#search").press_sequentially("ice", delay=150)
    page.locator("#chart button", has_text="Suggestion").click()
    page.get_by_role("option", name="Other knee?").click()
    assert page.url.endswith("#thread=a%26b+%231&q=ice&only=SUGGESTION")
    page.reload()
    expect(page.locator(".question h2")).to_have_text("Other knee?")
    expect(page.locator("#search")).to_have_value("ice")
    expect(page.locator("#chart [aria-pressed=true] .name")).to_have_text("Suggestion")
    page.go_back()
    expect(page.locator(".question h2")).to_have_text(KNEE.question)
    page.go_back()
    expect(page.locator("#chart [aria-pressed=true]")).to_have_count(0)
    page.go_back()
    expect(page.locator("#search")).to_have_value("")
    expect(page.locator(".question h2")).to_have_text(HEADACHE.question)


def test_threads_without_an_id_of_their_own_have_an_address(page, show):
    show([KNEE, replace(HEADACHE, id=KNEE.id), replace(NOTHING, id=None)])
    for thread in (HEADACHE, NOTHING, KNEE):
        page.get_by_role("option", name=thread.question).click()
        page.reload()
        expect(page.locator(".question h2")).to_have_text(thread.question)


@pytest.mark.parametrize(("anchor", "said"), [("#thread=zz", "id “zz”"), ("#99", "position 99")])
def test_an_unknown_thread_is_said_to_be_unknown(page, show, anchor, said):
    show(CORPUS, anchor)
    expect(page.locator("#thread .notice")).to_contain_text(said)
    assert page.locator(".thread, [aria-selected=true]").count() == 0


def test_on_a_phone_what_is_chosen_fills_the_screen_and_leads_back(page, show):
    page.set_viewport_size(PHONE)
    show(SLEEP, findings=count_findings(SLEEP))
    expect(page.locator(".item").last).to_be_in_viewport(ratio=1)
    assert page.locator(".item").last.bounding_box()["width"] == PHONE["width"]
    page.locator(".item").last.click()
    expect(page.locator("blockquote").first).to_be_in_viewport(ratio=1)
    page.get_by_role("link", name="← Findings").click()
    page.get_by_role("link", name="Threads", exact=True).click()
    page.get_by_role("option", name="Question b?").click()
    expect(page.locator(".question h2")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.go_back()
    expect(page.get_by_role("listbox")).to_be_focused()


@pytest.mark.parametrize("way", ["button", "browser"])
def test_on_a_phone_evidence_leads_back_to_its_summary(page, show, way):
    page.set_viewport_size(PHONE)
    show([LONG], "#thread=long")
    sentence = page.get_by_role("button", name="Rest.", exact=True)
    sentence.click()
    page.get_by_role("button", name="Answer 264").click()
    expect(page.locator("mark.cited")).to_be_in_viewport(ratio=1)
    back = page.get_by_role("button", name="Back to the summary")
    expect(back).to_be_in_viewport(ratio=1)
    back.click() if way == "button" else page.go_back()
    expect(sentence).to_be_focused()
    expect(page.locator(".evidence")).to_be_in_viewport(ratio=1)
    assert page.url.endswith("#thread=long")


def test_text_can_be_read_in_both_themes(page, show):
    show([replace(HEADACHE, mentions=[Mention(0, 9, 14, "water", "water")])], "#q=water")
    grounds = []
    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        pairs = page.locator("h1, h2, h4, p, mark, .hit, .row span, .link").evaluate_all(LUMINANCES)
        assert min((max(pair) + 0.05) / (min(pair) + 0.05) for pair in pairs) >= 4.5
        grounds.append(pairs[0][1])
    assert grounds[0] > 0.8 > 0.05 > grounds[1]


def test_a_long_opening_post_hides_no_summary_and_missing_replies_are_counted(page, show):
    show([LONG, replace(KNEE, extra={"left_out": {"not_exported": 74, "notices": 1}})])
    expect(page.locator(".card h4").first).to_be_in_viewport()
    expect(page.locator(".answer").first).to_be_in_viewport()
    expect(page.locator("#totals")).to_contain_text("1,002 replies missing (1,000 not exp")
    expect(page.locator("#totals")).to_contain_text("1 by a bot or moderator")
    expect(page.locator(".question")).to_contain_text("927 replies missing")
    page.get_by_role("button", name="Show the whole question").click()
    expect(page.locator(".answer").first).not_to_be_in_viewport()
    expect(page.locator(".card h4").first).to_be_in_viewport()


def test_evidence_opens_inside_its_pane(page, show):
    show([LONG])
    sentence = page.get_by_role("button", name="Rest.", exact=True)
    sentence.evaluate("node => { node.scrollIntoView({block: 'end'}); node.click() }")
    expect(page.locator(".evidence")).to_be_in_viewport(ratio=1)
    expect(page.locator("mark.cited")).to_be_in_viewport(ratio=1)


def test_a_filter_shows_only_the_answers_that_have_the_perspective(page, show):
    show([LONG], "#only=CAUSE")
    expect(page.locator(".answer h4")).to_have_text(["Answer 265"])
    expect(page.locator(".answers h3")).to_contain_text("1 of 265 answers with Cause")
    page.get_by_role("button", name="Show every answer").click()
    expect(page.locator(".answer")).to_have_count(265)


def test_search_moves_from_hit_to_hit_and_on_to_the_next_thread(page, show):
    show([LONG, KNEE])
    page.fill("#search", "ice")
    for number in (1, 2, 3):
        page.press("#search", "Enter")
        expect(page.locator("#hit-count")).to_have_text(f"{number} of 3 hits")
        expect(page.locator(".hit.current")).to_be_in_viewport()
    page.get_by_role("button", name="Next hit").click()
    expect(page.locator(".question h2")).to_have_text(KNEE.question)
    page.keyboard.press("Shift+N")
    expect(page.locator("#hit-count")).to_have_text("3 of 3 hits")


def test_the_chart_compares_only_threads_that_have_both_sides(page, show):
    failed_gold = labelled(FAILED.answers, (0, "CAUSE", "Some"), id=3, question="Rash?")
    show(CORPUS, gold=[KNEE, failed_gold])
    expect(page.locator("#scope")).to_have_text("Perspectives in the 1 thread compared with gold")
    assert page.locator("#chart button").all_text_contents()[:2] == [
        "Cause0 (0%) predicted0 (0%) gold",
        "Suggestion1 (100%) predicted1 (100%) gold",
    ]
    page.get_by_label("Disagree with gold").check()
    expect(page.get_by_role("option")).to_have_count(0)


def test_gold_with_other_answers_stands_beside_its_own_text(page, show):
    ours = ["Ice it.", "Only we have this.", "It’s age."]
    theirs = ["it's  age", "Only gold has this.", "Ice it."]
    thread = labelled(ours, (0, "SUGGESTION", "Ice"), (1, "QUESTION", "we"), id=1)
    gold = labelled(theirs, (2, "SUGGESTION", "Ice"), (1, "EXPERIENCE", "gold"), id=1)
    show([thread], gold=[gold])
    assert [row.locator("p").all_text_contents() for row in page.locator(".answer").all()] == [
        [ours[0], theirs[2]],
        [ours[1], "This answer is not in the gold file."],
        [ours[2], theirs[0]],
        ["This answer is not in the predicted file.", theirs[1]],
    ]
    expect(page.locator(".row .meta")).to_have_text("3 answers · agrees with gold")
    page.locator(".card", has_text="Suggestion").locator(".gold .sentence").click()
    expect(page.locator(".evidence button")).to_have_text("Answer 1")


def test_the_threads_that_disagree_with_gold_are_listed(page, show):
    gold = replace(HEADACHE, spans=HEADACHE.spans[1:], citations=None)
    summary_only = Thread(NOTHING.answers, 4, "bump", summaries={"QUESTION": "Why?"})
    show(CORPUS, gold=[gold, KNEE, summary_only])
    page.get_by_label("Disagree with gold").check()
    expect(page.locator(".row .title")).to_have_text([HEADACHE.question, "bump"])
    expect(page.locator(".answer .differs")).to_have_text(["Suggestion only predicted"])
    page.locator("#chart button", has_text="Question").click()
    expect(page.locator(".row .title")).to_have_text(["bump"])
    expect(page.locator("#thread")).to_contain_text("Question only in gold")
