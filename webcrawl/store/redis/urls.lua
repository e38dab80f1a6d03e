-- In a partition: a host's URLs, and the indexes that follow from each one's state.
--
-- A record is its place in the order of discovery, a `+` while it stands in a list, and then the
-- text that codec.py makes. A front queue is a list of new URLs, which is compact, and a sorted
-- set of those queued again. A list entry whose record has lost its `+` is skipped.

local QUEUED, LEASED, WAITING, REFUSED = 'q', 'l', 'w', 'r'

local function urls_key(name) return prefix .. 'urls:' .. name end
local function leased_key(host) return prefix .. 'leased:' .. host.name end
local function new_key(host, priority) return prefix .. 'new' .. priority .. ':' .. host.name end
local function again_key(host, priority) return prefix .. 'again' .. priority .. ':' .. host.name end

local FLAGS_BASE = string.byte('A')

-- Format 1 has only a digit for being a seed, where the character with the flags is now.
local function old_bits(digit, reason, text)
  local function has(part) return string.find(text, part, 1, true) and 1 or 0 end
  local is_asset = reason == 'asset' or string.match(text, '^%S+ %S* %S* %S* asset ')
  return digit + 2 * has('"listed":') + (is_asset and 0 or 4 * has('"visits":'))
    + 8 * has('"document":')
end

local function parse_url(key, text)
  local place, listed, url_state, priority, char, reason, due, rest =
    string.match(text, '^(%d*)(%+?)(%a)(%d)(.)(%S+) (%S*) ()')
  local bits = string.byte(char) - FLAGS_BASE
  local is_old = bits < 0
  if is_old then bits = old_bits(char, reason, text) end
  return {
    key = key, text = text, rest = rest, place = place, is_listed = listed == '+',
    state = url_state, priority = priority, reason = reason, due = due, is_old = is_old,
    is_seed = bits % 2 == 1, in_sitemap = bits % 4 >= 2, other_bits = bits - bits % 4,
  }
end

-- codec.py packs just such records. Format 1 packed none.
local function has_captures(url)
  return string.find(url.text, '^%S+ %S* %S* %S* \1', url.rest)
    or string.find(url.text, '"captures":', 1, true)
end

local function flags_char(url, is_seed)
  return string.char(FLAGS_BASE + url.other_bits + (url.in_sitemap and 2 or 0) + (is_seed and 1 or 0))
end

local function write_url(host, url)
  set_field(urls_key(host.name), url.key,
    url.place .. (url.is_listed and '+' or '') .. url.state .. url.priority
    .. flags_char(url, url.is_seed) .. url.reason .. ' ' .. url.due .. ' '
    .. string.sub(url.text, url.rest))
end

local function load_urls(host, keys)
  local urls = {}
  for i, text in ipairs(hash_values(urls_key(host.name), keys)) do
    urls[i] = parse_url(keys[i], text)
  end
  return urls
end

local function count_in(counts, key, sign)
  local count = (counts[key] or 0) + sign
  counts[key] = count > 0 and count or nil
end

-- A record of format 1 is not counted until it is written again.
local function count_on_host(host, url, sign)
  if sign > 0 or not url.is_old then
    local letter = url.state == LEASED and QUEUED or url.state
    count_in(host.urls, letter .. flags_char(url) .. url.reason, sign)
  end
end

-- Changes nothing but the flags, so the URL keeps its place in a list.
local function reflag(host, url, in_sitemap)
  count_on_host(host, url, -1)
  url.in_sitemap, url.is_old = in_sitemap, false
  count_on_host(host, url, 1)
  write_url(host, url)
end

-- `sign` is 1 to enter the URL in its indexes and counters, and -1 to take it out.
local function index_url(host, url, sign)
  local is_in, priority = sign > 0, url.priority
  add_to(COUNTS, url.state .. ' ' .. url.reason, sign)
  count_on_host(host, url, sign)
  if url.state == QUEUED then
    host.queued = host.queued + sign
    count_in(host.queues, priority, sign)
    if not url.is_listed then
      set_score(again_key(host, priority), url.key, is_in and url.place)
    elseif is_in then
      append(new_key(host, priority), url.key)
    end
    if not host.queues[priority] then
      lists[new_key(host, priority)] = nil
      write('UNLINK', new_key(host, priority))
    end
  elseif url.state == LEASED then
    host.queued = host.queued + sign
    set_score(leased_key(host), url.key, is_in and '0')
  else
    if url.state == WAITING then host.waiting = host.waiting + sign end
    if url.due ~= '' then
      count_in(host.dues, priority, sign)
      set_score(due_key(host, priority), url.key, is_in and url.due)
    end
  end
end

-- `old` is nil for a URL never seen.
local function put_url(host, old, new)
  if old then
    index_url(host, old, -1)
    new.place, new.is_listed, new.is_seed = old.place, false, new.is_seed or old.is_seed
    new.in_sitemap = new.in_sitemap or old.in_sitemap
  else
    host.discovered = host.discovered + 1
    new.place, new.is_listed = whole(host.discovered), new.state == QUEUED
  end
  if new.is_seed and not (old and old.is_seed) then
    append(prefix .. 'seeds', new.key .. host.name)
  end
  index_url(host, new, 1)
  write_url(host, new)
end

local function move_url(host, url, to_state)
  local moved = parse_url(url.key, url.text)
  moved.state, moved.due = to_state, ''
  put_url(host, url, moved)
end

local function free_host(host)
  flush()
  local leased = load_urls(host, read('ZRANGE', leased_key(host), 0, -1))
  for _, url in ipairs(leased) do move_url(host, url, QUEUED) end
  if host.holder then set_field(held_key(host.holder), host.name, false) end
  host.holder = false
  return #leased
end
