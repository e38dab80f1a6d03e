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

local function parse_url(key, text)
  local place, listed, url_state, priority, seed, reason, due, rest =
    string.match(text, '^(%d*)(%+?)(%a)(%d)(%d)(%S+) (%S*) ()')
  return {
    key = key, text = text, rest = rest, place = place, is_listed = listed == '+',
    state = url_state, priority = priority, is_seed = seed == '1', reason = reason, due = due,
  }
end

local function load_urls(host, keys)
  local urls = {}
  for i, text in ipairs(hash_values(urls_key(host.name), keys)) do
    urls[i] = parse_url(keys[i], text)
  end
  return urls
end

local function count_in(counts, priority, sign)
  local count = (counts[priority] or 0) + sign
  counts[priority] = count > 0 and count or nil
end

-- `sign` is 1 to enter the URL in its indexes and counters, and -1 to take it out.
local function index_url(host, url, sign)
  local is_in, priority = sign > 0, url.priority
  add_to(COUNTS, url.state .. ' ' .. url.reason, sign)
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
  else
    host.discovered = host.discovered + 1
    new.place, new.is_listed = whole(host.discovered), new.state == QUEUED
  end
  if new.is_seed and not (old and old.is_seed) then
    append(prefix .. 'seeds', new.key .. host.name)
  end
  index_url(host, new, 1)
  set_field(urls_key(host.name), new.key,
    new.place .. (new.is_listed and '+' or '') .. new.state .. new.priority
    .. (new.is_seed and '1' or '0') .. new.reason .. ' ' .. new.due .. ' '
    .. string.sub(new.text, new.rest))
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
